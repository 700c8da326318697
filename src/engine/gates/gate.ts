import type { Gate } from "../../journal/events.js";
import type { IterationContext } from "../lane/iteration-context.js";
import type { TaskProgress } from "../lane/progress.js";
import type { ReworkOutcome, TaskStop } from "../outcome.js";
import type { ReviewCoordinator } from "../review/coordinator.js";
import type { WorkInspection } from "./inspect.js";

export interface GateContext {
  iteration: IterationContext;
  /** The parsed STATUS.md at the time of the claim. */
  progress: TaskProgress;
  reviews: ReviewCoordinator;
  /** Describes `iteration.work`, including any change that an earlier gate saved. */
  inspection: WorkInspection;
}

/** A check between a worker's claim and verify. To add one, list it in `GATES` in judge.ts. */
export interface ClaimGate {
  /** The gate is skipped if the user has waived this name. */
  name: Gate;
  /** Returns undefined if the work passes. */
  check(context: GateContext): Promise<ReworkOutcome | TaskStop | undefined>;
}

/** Undefined if `violations` is empty. */
export const createRework = (gate: Gate, violations: readonly string[]): ReworkOutcome | undefined =>
  violations.length > 0 ? { kind: "rework", gate, feedback: violations.join("\n") } : undefined;
