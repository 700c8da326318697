import type { Gate, Phase, VerifyRecord } from "../journal/events.js";
import type { Task } from "../tasks/task.js";
import type { LandedOutcome, ReworkOutcome, TaskStop } from "./outcome.js";

/** A task's work as one commit on `parent`, with its completion recorded. */
export interface LandingCandidate {
  kind: "candidate";
  commit: string;
  parent: string;
}

/** A task that has passed its claim checks and reviews, with the operations that a strategy needs to land it. */
export interface LandingRequest {
  task: Task;
  /** Aborted when the task must leave its lane. */
  signal: AbortSignal;
  enter(phase: Phase): void;
  /** Merges the work onto `parent`, without the merge agent. */
  stack(parent: string): Promise<LandingCandidate | { kind: "conflict" }>;
  /** Resolves the conflicts with `landedCommit`, so that `stack` succeeds on it. */
  resolve(landedCommit: string): Promise<{ kind: "resolved" } | ReworkOutcome | TaskStop>;
  /** Runs verify on the candidate, on the machine of the task's lane. */
  verifyCandidate(candidate: LandingCandidate, signal: AbortSignal): Promise<VerificationResult | TaskStop>;
  /** Decides whether `failure` means rework or a stop. Called once `candidate.parent` has landed. */
  classifyFailure(candidate: LandingCandidate, failure: VerificationFailure): Promise<ReworkOutcome | TaskStop>;
}

export type VerificationResult = { kind: "verified"; verify: VerifyRecord["result"] } | VerificationFailure;
export interface VerificationFailure {
  kind: "rejected";
  gate: Extract<Gate, "verify" | "verify-script" | "test-removal">;
  output: string;
  /** The check files or tests that were changed. */
  paths: string[];
}

/** How tasks land: through the merge queue onto an orch branch, or through pull requests. */
export interface LandingStrategy {
  /** The commit that work starts from now. It holds every task that has landed. */
  tip(): Promise<string>;
  land(request: LandingRequest): Promise<LandedOutcome | ReworkOutcome | TaskStop>;
}
