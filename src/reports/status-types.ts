// The public shape of `orch status --json`. It is separate from the journal's state, which may change between releases.
import type { BatchState, Gate, PauseCause, Phase, TaskState } from "../journal/events.js";

export interface UsageStatus {
  /** Input tokens, excluding the cached ones. */
  input: number;
  cached: number;
  output: number;
  /** In US dollars; 0 if the agent reports no cost. */
  cost: number;
}

export interface ReviewStatus {
  type: "plan" | "code" | "tests" | "criteria" | "design" | "browser";
  /** A step number, or "final". */
  step: string;
  verdict: "APPROVE" | "REVISE";
  /** Relative to the task folder. */
  file: string;
  text: string;
  /** A digest of the reviewed diff. */
  covers?: string;
}

export interface VerifyStatus {
  result: "passed" | "flaky" | "failed" | "none" | "accepted" | "earlier";
  milliseconds: number;
  output?: string;
}

export interface TaskStatus {
  id: string;
  title: string;
  dir: string;
  size: "S" | "M" | "L";
  dependsOn: string[];
  /** Soft dependencies. */
  after: string[];
  /** The expected duration in milliseconds. */
  estimate: number;
  state: TaskState;
  /** Why the task is waiting, blocked, failed or skipped; otherwise null. */
  reason: string | null;
  /** The gate that rejected the task. */
  gate?: Gate;
  /** The task was last stopped by a status in its source. */
  marked?: boolean;
  waived: Gate[];
  attempt: number;
  /** The first attempt whose work the current attempt builds on. */
  freshSince: number;
  iterations: number;
  /** The number of iterations that ended without a claim. */
  unfinished: number;
  /** The number of consecutive iterations without progress. */
  fruitless: number;
  /** Rejection counts by gate. */
  reworks: Record<string, number>;
  feedback?: string;
  /** User messages that the worker has not received yet. */
  messages: string[];
  lane?: number;
  machine?: string;
  phase?: Phase;
  spans: { phase: Phase; lane: number; from: number; to?: number }[];
  steps: { name: string; ticked: number; boxes: number }[];
  checkpoint?: { commit: string; base: string };
  reviews: ReviewStatus[];
  verify?: VerifyStatus;
  merges: { files: string[]; by: "agent" | "lockfile"; resolved: boolean }[];
  /** Usage by role. */
  spend: Record<string, UsageStatus>;
  commit?: string;
  /** The URL of the task's pull request. */
  url?: string;
}

/** Timestamps are in milliseconds since the Unix epoch. */
export interface BatchStatus {
  id: string;
  state: BatchState;
  branch: string;
  workingBranch: string | null;
  checkout: string;
  backlog: string;
  base: string;
  lanes: number;
  verify: string | null;
  startedAt: number;
  updatedAt: number;
  pause?: { cause: PauseCause; reason: string; until?: number };
  integrated?: { commit: string; into: string };
  reported?: boolean;
  spend: UsageStatus;
  notices: { at: number; text: string; id?: string }[];
  tasks: TaskStatus[];
  waves: string[][];
}

/** The status before the first batch. */
export interface EmptyStatus {
  state: null;
  branch: null;
  tasks: [];
  waves: [];
}

export type StatusData = BatchStatus | EmptyStatus;
