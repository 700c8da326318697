import { INTERRUPTED_REASON } from "../../engine/batch/control-commands.js";
import type { JournalEvent, TaskDescriptor } from "../../journal/events.js";
import { type Batch, isActive, listTasks, needsUserAction, type TaskRecord } from "../../journal/state.js";
import { estimateDuration, type LearnedEstimates } from "../../plan/estimate.js";
import type { Task } from "../../tasks/task.js";
import type { TaskSelection } from "./selection.js";

export interface ReconcileInput {
  /** The batch that is resumed or running. */
  batch?: Batch;
  /** False if the tasks that the journal shows as running were interrupted. */
  isLive: boolean;
  /** The tasks in the batch's `input.json`, by ID. */
  storedTasks: ReadonlyMap<string, Task>;
  /** Commits on the branch, by task ID. */
  landed: ReadonlyMap<string, string>;
  tip: string;
  /** Whether to try a failed or blocked task again. */
  shouldRetry(task: TaskRecord): boolean;
  estimates: LearnedEstimates;
}

/** Returns the events that make a journal match the selection and the branch, which may be ahead after a crash. */
export function reconcileTasks({ tasks, backlog }: TaskSelection, input: ReconcileInput): JournalEvent[] {
  const { batch, landed } = input;
  const selected = new Set(tasks.map(({ id }) => id));
  const createBrief = (task: Task): TaskDescriptor => {
    const { id, title, dir, size, dependencies } = task;
    const dependsOn = dependencies.filter(
      (dependency) =>
        !dependency.soft &&
        backlog.has(dependency.id) &&
        (backlog.get(dependency.id)?.state !== "done" || landed.has(dependency.id)),
    );
    const after = dependencies.filter((dependency) => dependency.soft && selected.has(dependency.id));
    return {
      id,
      title,
      dir,
      size,
      dependsOn: dependsOn.map((dependency) => dependency.id),
      after: after.map((dependency) => dependency.id),
      estimate: estimateDuration(task, input.estimates),
    };
  };
  const previouslyLanded = [...landed.keys()]
    .reverse()
    .flatMap((id) => (batch?.tasks[id] ? [] : (backlog.get(id) ?? [])));
  const briefs = [...previouslyLanded, ...tasks]
    .map(createBrief)
    .filter((brief) => !isSameBrief(brief, batch?.tasks[brief.id]));
  const records = batch
    ? listTasks(batch).filter((record) => record.state !== "done" && !(input.isLive && isActive(record)))
    : [];
  return [
    ...(briefs.length > 0 ? [{ type: "tasks.added" as const, tasks: briefs }] : []),
    ...previouslyLanded.map(
      ({ id }): JournalEvent => ({ type: "task.landed", id, commit: landed.get(id) ?? "", verify: "earlier" }),
    ),
    ...records.flatMap((record) => reconcileTask(record, backlog.get(record.id), input)),
    ...tasks.filter(({ id }) => !batch?.tasks[id]).flatMap(getSourceStopEvents),
  ];
}

const isSameBrief = (brief: TaskDescriptor, record?: TaskRecord): boolean =>
  record !== undefined &&
  (["title", "dir", "dependsOn", "after"] as const).every((key) => String(brief[key]) === String(record[key]));

function getSourceStopEvents({ id, state, reason, file }: Task): JournalEvent[] {
  return state === "blocked" || state === "skipped"
    ? [{ type: "task.stopped", id, state, marked: true, reason: reason ?? `It is marked ${state} in ${file}.` }]
    : [];
}

function reconcileTask(
  record: TaskRecord,
  task: Task | undefined,
  { landed, tip, storedTasks, shouldRetry }: ReconcileInput,
): JournalEvent[] {
  const { id } = record;
  const commit = landed.get(id);
  if (commit) {
    const accepted = record.waived.some((gate) => gate === "verify" || gate === "red-base");
    return [{ type: "task.landed", id, commit, verify: accepted ? "accepted" : (record.verify?.result ?? "none") }];
  }
  if (task?.state === "done") return [{ type: "task.landed", id, commit: tip, verify: "earlier" }];
  if (!task)
    return record.state === "skipped"
      ? []
      : [{ type: "task.stopped", id, state: "skipped", reason: "It is no longer in the backlog." }];
  if (task.state !== "open") return record.state === task.state ? [] : getSourceStopEvents(task);
  if (isActive(record)) return [{ type: "task.stopped", id, state: "waiting", reason: INTERRUPTED_REASON }];
  const stopped = needsUserAction(record) || record.state === "skipped";
  return stopped && (storedTasks.get(id)?.state !== "open" || shouldRetry(record))
    ? [{ type: "task.retried", id }]
    : [];
}
