import type { TaskRecord } from "../../journal/state.js";
import type { Task } from "../../tasks/task.js";
import type { UnfinishedResult } from "../lane.js";
import type { ReworkOutcome, TaskStop } from "../outcome.js";

/** The maximum rework count per gate in one attempt. A limit of 2 allows 3 runs of the gate. */
const REWORK_LIMITS: Partial<Record<ReworkOutcome["gate"], number>> = { review: 3, "pull-request": 3, conflict: 3 };
const DEFAULT_REWORK_LIMIT = 2;
const MAX_STALLED_ITERATIONS = 3;

const REJECTION_MESSAGES: Partial<Record<ReworkOutcome["gate"], string>> = {
  claim: "The claim of done does not hold",
  scan: "The diff may not land",
  hook: "The pre-commit hook refuses the work",
  review: "The review still has open findings",
  verify: "Verify fails",
  conflict: "A conflict could not be resolved",
  "pull-request": "The pull request still needs changes",
};

/** Returns a failure if `task` has reached a retry limit. `record` already includes `result`. */
export function checkRetryLimits(
  task: Task,
  record: TaskRecord,
  result: ReworkOutcome | UnfinishedResult,
  maxIterations: number,
): TaskStop | undefined {
  if (result.kind === "unfinished") {
    if (record.fruitless >= MAX_STALLED_ITERATIONS)
      return {
        kind: "failed",
        gate: "claim",
        reason: `No progress in ${MAX_STALLED_ITERATIONS} iterations in a row: ${result.note}`,
      };
    if (record.unfinished >= maxIterations)
      return {
        kind: "failed",
        gate: "claim",
        reason: `Not finished after ${maxIterations} iterations (maxIterations): ${result.note}`,
      };
    return undefined;
  }
  const { gate, feedback } = result;
  const reworkCount = record.reworks[gate] ?? 0;
  // No worker runs on accepted work, and a script would repeat its result unless its base changes.
  const canRework = record.waived.length === 0 && (task.agent !== "shell" || gate === "conflict");
  if (canRework && reworkCount <= (REWORK_LIMITS[gate] ?? DEFAULT_REWORK_LIMIT)) return undefined;
  const reason = `${REJECTION_MESSAGES[gate] ?? "A gate refuses the work"}${reworkCount > 1 ? ` after ${reworkCount} tries` : ""}: ${feedback}`;
  return { kind: "failed", gate: gate === "conflict" ? undefined : gate, reason };
}
