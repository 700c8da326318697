// Values derived from a batch's state, for the dashboard, the CLI and pi.
import { formatList } from "../support/text.js";
import type { TaskState } from "./events.js";
import { type Batch, isActive, listTasks, needsUserAction, type TaskRecord } from "./state.js";

export type Remedy = "answer" | "retry" | "accept" | "skip" | "resume";

export interface RequiredAction {
  /** The task's ID. Missing if the batch itself needs the action. */
  id?: string;
  reason: string;
  /** The command that clears it. */
  action: string;
  /** Every command that would clear it, with the one in `action` first. */
  remedies: Remedy[];
}

/** The actions that the user must take: for the batch first, and then for its tasks. */
export function listRequiredActions(batch: Batch): RequiredAction[] {
  const stop = getStopReason(batch);
  const batchActions: RequiredAction[] = stop ? [{ reason: stop, action: "orch resume", remedies: ["resume"] }] : [];
  return [...batchActions, ...listTasks(batch).filter(needsUserAction).map(getRequiredAction)];
}

function getStopReason({ state, pause }: Batch): string | undefined {
  if (state === "interrupted") return "The batch was interrupted. Its work is kept.";
  return state === "paused" && pause?.until === undefined ? (pause?.reason ?? "The batch is paused.") : undefined;
}

export function getRequiredAction({ id, state, reason, gate, marked }: TaskRecord): RequiredAction {
  const remedies: [Remedy, ...Remedy[]] = ["retry", "skip"];
  if (gate && gate !== "pull-request") remedies.splice(1, 0, "accept");
  // No gate refused it, so it is a question, unless the reason itself says to retry.
  if (!gate && !marked && state === "blocked" && !reason?.includes(`orch retry ${id}`)) remedies.unshift("answer");
  const first = marked ? "\nClear that mark in the task's source first." : "";
  return { id, reason: `${reason ?? state}${first}`, action: formatRemedyCommand(remedies[0], id), remedies };
}

export const formatRemedyCommand = (remedy: Remedy, id: string): string =>
  remedy === "answer" ? `orch send ${id} "your answer"` : `orch ${remedy} ${id}`;

export function countTasksByState(batch: Batch): Record<TaskState, number> {
  const counts = { done: 0, landing: 0, running: 0, failed: 0, blocked: 0, skipped: 0, waiting: 0 };
  for (const task of listTasks(batch)) counts[task.state]++;
  return counts;
}

export function countCheckboxes({ steps }: TaskRecord): { ticked: number; boxes: number } {
  const sum = (key: "ticked" | "boxes"): number => steps.reduce((total, step) => total + step[key], 0);
  return { ticked: sum("ticked"), boxes: sum("boxes") };
}

/** The name of the first step with an unchecked checkbox. */
export const getCurrentStep = (task: TaskRecord): string | undefined =>
  task.steps.find((step) => step.ticked < step.boxes)?.name;

const ACTIVITIES = {
  setup: "Setting up",
  work: "Working",
  review: "In review",
  verify: "Verifying",
  merge: "Merging",
  queue: "Waiting to land",
};

/** What a task in a lane is doing, in a few words. */
export const describeActivity = (task: TaskRecord): string =>
  (task.phase === "work" && getCurrentStep(task)) || ACTIVITIES[task.phase ?? "setup"];

/** Where a task stands or how it ended, in a few words. */
export function describeOutcome(task: TaskRecord, batch: Batch): string {
  if (isActive(task)) return describeActivity(task);
  if (task.state === "done") return `${task.commit?.slice(0, 7)}, ${VERIFY_LABELS[task.verify?.result ?? "none"]}`;
  const unmet = task.state === "waiting" ? listUnmetDependencies(task, batch) : [];
  if (unmet.length > 0) return `Waits for ${formatList(unmet, 3)}`;
  return task.reason?.trim().split("\n", 1)[0] || (task.state === "waiting" ? "Ready" : task.state);
}

const VERIFY_LABELS = {
  passed: "verified",
  flaky: "verified on a second run",
  accepted: "accepted by the user",
  failed: "not verified",
  none: "not verified",
  earlier: "done before this batch",
};

/** Whether tasks have landed on the orch branch, rather than by pull request, and are not yet integrated. */
export const awaitsIntegration = (batch: Batch): boolean =>
  !batch.integrated && listTasks(batch).some((task) => task.state === "done" && task.url === undefined);

/** Whether tasks are running, or will run without user action. */
export const isProgressing = (batch: Batch): boolean =>
  batch.state === "running" || batch.pause?.until !== undefined || listTasks(batch).some(isActive);

/** The tasks that are in lanes now, by lane. */
export const listActiveTasks = (batch: Batch): TaskRecord[] =>
  listTasks(batch)
    .filter(isActive)
    .sort((a, b) => (a.lane ?? 0) - (b.lane ?? 0));

/** Milliseconds in lanes, over all attempts. */
export const getElapsedTime = (task: TaskRecord, now: number): number =>
  task.spans.reduce((total, span) => total + Math.max(0, (span.to ?? now) - span.from), 0);

/** Milliseconds until all that can run has run: the longest chain that is left, or the lanes' share of the work. */
export function estimateBatchRemainingTime(batch: Batch, now: number): number {
  const durationRatio = getDurationRatio(batch, now);
  const finishes = new Map<string, number>();
  let [longest, total] = [0, 0];
  for (const task of listRunnableTasks(batch)) {
    const remainingTime = estimateRemainingTime(task, task.estimate * durationRatio, now);
    const finish = remainingTime + task.dependsOn.reduce((latest, id) => Math.max(latest, finishes.get(id) ?? 0), 0);
    finishes.set(task.id, finish);
    longest = Math.max(longest, finish);
    total += remainingTime;
  }
  const wait = total > 0 ? Math.max(0, (batch.pause?.until ?? now) - now) : 0;
  return Math.round(wait + Math.max(longest, total / batch.lanes));
}

/** How long finished tasks really took, as a multiple of their estimates. */
export function getDurationRatio(batch: Batch, now: number): number {
  const done = listTasks(batch).filter((task) => task.state === "done" && task.spans.length > 0);
  const estimated = done.reduce((total, task) => total + task.estimate, 0);
  return estimated > 0 ? done.reduce((total, task) => total + getElapsedTime(task, now), 0) / estimated : 1;
}

/** The fraction of a task's time that follows its last checkbox: review, verify and landing. */
const POST_WORK_FRACTION = 0.1;

/**
 * Averages two estimates: the time-based one reaches zero for a slow task, and the checkbox-based one moves in steps.
 */
function estimateRemainingTime(task: TaskRecord, expected: number, now: number): number {
  const { ticked, boxes } = countCheckboxes(task);
  const checkboxEstimate = expected * (1 - (1 - POST_WORK_FRACTION) * (boxes > 0 ? ticked / boxes : 0));
  const clockEstimate = Math.max(0, expected - getElapsedTime(task, now));
  return (checkboxEstimate + clockEstimate) / 2;
}

/** The tasks that will run without user action, in dependency order. */
export function listRunnableTasks(batch: Batch): TaskRecord[] {
  const open = listTasks(batch).filter((task) => task.state === "waiting" || isActive(task));
  const unmet = new Map(open.map((task) => [task, new Set(isActive(task) ? [] : listUnmetDependencies(task, batch))]));
  const dependents = new Map<string, TaskRecord[]>(open.map((task) => [task.id, []]));
  for (const [task, ids] of unmet) for (const id of ids) dependents.get(id)?.push(task);
  const order = open.filter((task) => unmet.get(task)?.size === 0);
  for (const { id } of order) {
    for (const next of dependents.get(id) ?? []) {
      const ids = unmet.get(next);
      if (ids?.delete(id) && ids.size === 0) order.push(next);
    }
  }
  return order;
}

/** The dependencies that a task still waits for. */
export const listUnmetDependencies = (task: TaskRecord, batch: Batch): string[] =>
  task.dependsOn.filter((id) => batch.tasks[id]?.state !== "done");

export const formatPauseReason = (reason: string): string =>
  reason.startsWith("Paused ") ? reason : `Paused: ${reason}`;
