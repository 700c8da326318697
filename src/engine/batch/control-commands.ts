import { closest } from "fastest-levenshtein";
import type { JournalEvent } from "../../journal/events.js";
import {
  type Batch,
  isActive,
  isTakenOver,
  needsUserAction,
  TAKEN_OVER_REASON,
  type TaskRecord,
} from "../../journal/state.js";
import { InputError } from "../../support/errors.js";
import type { Task } from "../../tasks/task.js";

export type TaskControlCommand = { id: string } & (
  | { type: "retry"; fresh?: boolean }
  | { type: "accept" }
  | { type: "skip" }
  | { type: "takeover" }
  | { type: "send"; message: string }
);

/** A user's command to a batch. */
export type ControlCommand =
  { type: "pause" } | { type: "resume" } | { type: "abort"; hard?: boolean } | TaskControlCommand;

export const INTERRUPTED_REASON = "Interrupted. It resumes from its checkpoint.";
export const USER_PAUSE_REASON = "Paused at your request. To resume: orch resume";

/** Matches `id` case-insensitively, and throws an `InputError` if no task has it. */
export function findTask(batch: Batch, id: string): TaskRecord {
  const task =
    batch.tasks[id] ?? batch.tasks[batch.order.find((taskId) => taskId.toLowerCase() === id.toLowerCase()) ?? ""];
  if (task) return task;
  throw new InputError(
    `Batch ${batch.id} has no task ${id}.${batch.order.length > 0 ? ` Did you mean ${closest(id, batch.order)}?` : ""}`,
  );
}

/** Whether `command` requeues `task`. */
export const restartsTask = (task: TaskRecord, command: TaskControlCommand): boolean =>
  command.type === "retry" ||
  command.type === "accept" ||
  (command.type === "send" && needsUserAction(task) && !isTakenOver(task));

/** Whether an active task must stop before `command` is applied. */
export const evictsTask = (command: TaskControlCommand): boolean =>
  command.type === "skip" || command.type === "takeover" || (command.type === "retry" && command.fresh === true);

/** The journal events for `command`. Throws an `InputError` if it is invalid in the state of `task`. */
export function createControlEvents(task: TaskRecord, command: TaskControlCommand, definition?: Task): JournalEvent[] {
  const { id } = task;
  if (task.state === "done") throw new InputError(`${id} has already landed.`);
  if (restartsTask(task, command) && definition && definition.state !== "open") {
    throw new InputError(
      `${id} is ${definition.state}, and a retry does not change that: ${definition.reason ?? `see ${definition.file}`}`,
    );
  }
  if (command.type === "send" && definition?.agent === "shell")
    throw new InputError(`${id} is a script, and has no worker to tell.`);
  switch (command.type) {
    case "retry":
      return command.fresh || needsUserAction(task) || task.state === "skipped"
        ? [{ type: "task.retried", id, fresh: command.fresh, returned: isTakenOver(task) || undefined }]
        : [];
    case "accept":
      if (isActive(task)) throw new InputError(`${id} is still ${task.state}, and no gate has refused it.`);
      if (!task.checkpoint || task.state === "waiting")
        throw new InputError(`${id} has no refused work to accept. See: orch status`);
      return [{ type: "task.retried", id, waive: task.gate ?? "claim" }];
    case "skip":
      return [
        { type: "task.stopped", id, state: "skipped", reason: `You skipped it. To run it after all: orch retry ${id}` },
      ];
    case "takeover":
      return [
        {
          type: "task.stopped",
          id,
          state: "blocked",
          reason: `${TAKEN_OVER_REASON} To hand it back: orch takeover ${id} --return`,
          takenOver: true,
        },
      ];
    case "send":
      return [
        { type: "task.message", id, text: command.message },
        ...(restartsTask(task, command) ? [{ type: "task.retried" as const, id }] : []),
      ];
  }
}
