import type { Checkpoint } from "../../git/checkpoint.js";
import type { JournalEvent } from "../../journal/events.js";
import { readBatch } from "../../journal/read.js";
import { type Batch, isTakenOver, listTasks, needsUserAction, type TaskRecord } from "../../journal/state.js";
import { listBatchIds } from "../../journal/store.js";
import { getLandingMode, type LandingMode } from "../landing/mode.js";
import type { RunRequest } from "../request.js";

/** Whether `request` resumes `latestBatch` and its journal, instead of starting a new batch. */
export function shouldResumeBatch(latestBatch: Batch, request: RunRequest, workingBranch: string | null): boolean {
  if (request.fresh) return false;
  if (request.targets.length === 0) return true;
  const mode = getLandingMode(request);
  return (
    mode === getLandingMode(latestBatch) && (Boolean(request.channel) || mode.shouldResume(latestBatch, workingBranch))
  );
}

/** Finds the newest batch of `backlogName` that a new batch on `workingBranch` inherits from. */
export function findPreviousBatch(
  store: string,
  mode: LandingMode,
  backlogName: string,
  workingBranch: string | null,
  latestBatch?: Batch,
): Batch | undefined {
  for (const id of listBatchIds(store).reverse()) {
    const batch = id === latestBatch?.id ? latestBatch : readBatch(store, id);
    if (batch?.backlog === backlogName && mode.inheritsFrom(batch, workingBranch)) return batch;
  }
  return undefined;
}

/** Whether `task` stays blocked even when `orch run` names it. */
export const isHeldByUser = (task: TaskRecord): boolean => isTakenOver(task) || task.gate === "checkout";

/** The tasks of `batch` that the next batch inherits, even if they are not among its targets. */
export const listUnfinishedTasks = (batch: Batch): TaskRecord[] =>
  listTasks(batch).filter(
    (task) => needsUserAction(task) || (task.state !== "done" && (task.checkpoint || task.spans.length > 0)),
  );

/**
 * Returns the events that copy `task` into a new batch. With `isRequested` it continues from `checkpoint`, unless it
 * failed, in which case the work stays under its refs. Otherwise it remains stopped.
 */
export function getInheritedEvents(
  task: TaskRecord,
  checkpoint: Checkpoint | undefined,
  isRequested: boolean,
): JournalEvent[] {
  const { id, state, gate, feedback } = task;
  if (isRequested && state === "failed") return [];
  const stopEvent: JournalEvent = needsUserAction(task)
    ? {
        type: "task.stopped",
        id,
        state: state === "failed" ? state : "blocked",
        reason: task.reason ?? state,
        gate,
        takenOver: task.takenOver,
      }
    : {
        type: "task.stopped",
        id,
        state: "skipped",
        reason: `It is not among this run's targets. Its work is saved: orch retry ${id}`,
      };
  return [
    ...(checkpoint ? [{ type: "task.checkpoint" as const, id, ...checkpoint }] : []),
    ...task.reviews.map((review) => ({ type: "task.reviewed" as const, id, review })),
    ...task.messages.map((text) => ({ type: "task.message" as const, id, text })),
    ...(feedback ? [{ type: "task.rework" as const, id, gate: gate ?? "claim", feedback }] : []),
    ...(isRequested && !isHeldByUser(task) ? [] : [stopEvent]),
  ];
}

/** The UTC time, later than every ID so far, so that IDs sort by age. */
export function createBatchId(store: string, channel: string | undefined, now: number): string {
  const formatTimestamp = (time: number): string =>
    new Date(time).toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
  const last = listBatchIds(store)
    .at(-1)
    ?.match(/^(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d)/);
  const minTime = last ? Date.parse(`${last.slice(1, 4).join("-")}T${last.slice(4, 7).join(":")}Z`) + 1000 : 0;
  return formatTimestamp(Math.max(now, minTime)) + (channel ? `-${channel.replace(/[^\w-]+/g, "-")}` : "");
}
