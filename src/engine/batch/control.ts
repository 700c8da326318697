import type { BatchContext } from "./context.js";
import {
  type ControlCommand,
  createControlEvents,
  evictsTask,
  findTask,
  type TaskControlCommand,
  USER_PAUSE_REASON,
} from "./control-commands.js";
import type { Dispatcher } from "./dispatcher.js";

/** After this delay, a graceful abort stops every task that is still active. */
const ABORT_GRACE_MS = 65_000;

/** Applies `command` to a running batch. */
export async function applyControlCommand(
  batch: BatchContext,
  dispatcher: Dispatcher,
  command: ControlCommand,
): Promise<void> {
  switch (command.type) {
    case "pause":
      return dispatcher.pause("user", USER_PAUSE_REASON);
    case "resume":
      dispatcher.selectedIds = undefined;
      dispatcher.sync();
      return dispatcher.resume();
    case "abort":
      return abortBatch(dispatcher, command.hard);
    default:
      return applyTaskCommand(batch, dispatcher, command);
  }
}

function abortBatch(dispatcher: Dispatcher, hard?: boolean): void {
  dispatcher.isAborting = true;
  for (const { controller } of dispatcher.active.values()) hard ? controller.stop() : controller.requestGracefulStop();
  if (!hard) setTimeout(() => abortBatch(dispatcher, true), ABORT_GRACE_MS).unref();
  dispatcher.startReadyTasks();
}

async function applyTaskCommand(
  batch: BatchContext,
  dispatcher: Dispatcher,
  command: TaskControlCommand,
): Promise<void> {
  const { id } = findTask(batch.state, command.id);
  const active = dispatcher.active.get(id);
  if (active && evictsTask(command)) {
    active.isEvicted = true;
    active.controller.stop();
    await active.completion;
  }
  for (const event of createControlEvents(findTask(batch.state, id), command, batch.tasks.get(id))) batch.record(event);
  dispatcher.active.get(id)?.controller.notifyListeners();
  dispatcher.selectedIds?.add(id);
  dispatcher.sync();
  dispatcher.startReadyTasks();
}
