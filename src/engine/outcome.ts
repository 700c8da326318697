import type { InfrastructureFailure } from "../agents/agent.js";
import type { Gate, TaskEvent, VerifyRecord } from "../journal/events.js";

export interface LandedOutcome {
  kind: "landed";
  commit: string;
  verify: VerifyRecord["result"];
  url?: string;
}

/** Returns the task to the worker with feedback. Each gate has a rework limit. */
export interface ReworkOutcome {
  kind: "rework";
  gate: Extract<TaskEvent, { type: "task.rework" }>["gate"];
  feedback: string;
  /** The merge agent changed the work. The gates rerun without a worker, and no rework is counted. */
  resolved?: boolean;
}

/** The task leaves its lane without landing. Its work is saved. */
export type TaskStop =
  | { kind: "failed" | "blocked"; reason: string; gate?: Gate }
  /** An infrastructure failure: the batch pauses, and the task is requeued. */
  | { kind: "infrastructure"; failure: InfrastructureFailure }
  /** Interrupted by a pause, an abort or another control command. */
  | { kind: "stopped" };

export type TaskOutcome = LandedOutcome | TaskStop;
