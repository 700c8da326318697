// The messages between the dashboard's server and its page.
import type { TaskState, UsageTotals } from "../journal/events.js";
import type { Batch, TaskRecord } from "../journal/state.js";

/** Sent over the WebSocket. Each connection starts with a snapshot, so a client that reconnects misses no change. */
export type FeedMessage =
  | { type: "snapshot"; project: string; batch?: Batch; latest?: string; critical: string[] }
  | { type: "change"; facts: BatchFacts; tasks: TaskRecord[]; critical?: string[] }
  /** A transcript or verify log of this task has grown. */
  | { type: "log"; id: string }
  | { type: "error"; message: string };

export type BatchFacts = Omit<Batch, "tasks" | "order" | "notices">;

export interface BatchSummary extends Pick<Batch, "id" | "state" | "branch" | "startedAt" | "updatedAt"> {
  integrated: boolean;
  tasks: number;
  counts: Record<TaskState, number>;
  spend: UsageTotals;
}

export interface BacklogTask {
  id: string;
  title: string;
}

/** The tasks that a new batch could run, and what is wrong in their files. */
export interface Backlog {
  tasks: BacklogTask[];
  problems: string[];
}

/** Whole lines of a log, from byte `from` up to byte `to`. */
export interface LogPage<Line> {
  from: number;
  to: number;
  /** Whether whole lines follow. */
  more: boolean;
  lines: Line[];
  /** The last line of a plain log, if it has no trailing newline yet. */
  unfinished?: string;
}

export interface Point {
  x: number;
  y: number;
}

export interface GraphLayout {
  width: number;
  height: number;
  node: { width: number; height: number };
  /** The left edge of each wave. */
  waves: number[];
  /** Each with its top left corner. */
  nodes: (Point & { id: string })[];
  edges: { from: string; to: string; points: Point[] }[];
}

export type ActionName = "run" | "pause" | "resume" | "abort" | "retry" | "skip" | "accept" | "send" | "integrate";

/** `question` means that the command needs confirmation: send the action again with that text in `confirmed`. */
export type ActionReply = { text: string; ok: boolean } | { question: string };

/** All that the HTML report shows. */
export interface ReportData {
  project: string;
  batch: Batch;
  critical: string[];
  graph: GraphLayout;
  now: number;
}
