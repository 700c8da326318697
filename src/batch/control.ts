import {
  type ControlCommand,
  createControlEvents,
  findTask,
  INTERRUPTED_REASON,
  USER_PAUSE_REASON,
} from "../engine/batch/control-commands.js";
import { acquireLockAndRecover } from "../engine/batch/recover.js";
import { Journal } from "../journal/append.js";
import type { JournalEvent } from "../journal/events.js";
import { readBatch } from "../journal/read.js";
import { markInterrupted } from "../journal/reducer.js";
import { type Batch, isActive, listTasks } from "../journal/state.js";
import { createEnvironmentMask } from "../support/secrets.js";
import { sendToDaemon } from "./client.js";
import type { BatchHandle } from "./find-batch.js";
import type { DaemonResponse } from "./protocol.js";

/** Applies a `command` that starts no task, and returns the new state. Writes to the journal if no daemon is running. */
export async function sendControlCommand(handle: BatchHandle, command: ControlCommand): Promise<Batch> {
  const { repo, batch } = handle;
  const message = { request: { cwd: repo.root, targets: [], options: {} }, order: command };
  await sendToDaemon(repo, message, async (): Promise<DaemonResponse> => {
    const isWritten = await appendOfflineEvents(handle, (state) => getOfflineEvents(state, command));
    return isWritten ? { kind: "accepted", asked: [], notes: [], since: 0 } : { kind: "busy" };
  });
  return readBatch(repo.store, batch.id) ?? batch;
}

/** Appends to the journal of a batch that has no daemon. Returns false if another process holds the lock. */
export async function appendOfflineEvents(
  { repo, batch }: BatchHandle,
  getEvents: (batch: Batch) => JournalEvent[],
): Promise<boolean> {
  using lock = await acquireLockAndRecover(repo);
  if (!lock) return false;
  using journal = new Journal(repo.store, batch.id, createEnvironmentMask(repo.env));
  for (const event of getEvents(journal.batch)) journal.append(event);
  return true;
}

function getOfflineEvents(journaledBatch: Batch, command: ControlCommand): JournalEvent[] {
  const batch = markInterrupted(journaledBatch);
  if ("id" in command) return createControlEvents(findTask(batch, command.id), command);
  const stopEvents = listTasks(journaledBatch)
    .filter(isActive)
    .map(({ id }): JournalEvent => ({ type: "task.stopped", id, state: "waiting", reason: INTERRUPTED_REASON }));
  if (command.type === "abort" && (batch.state === "interrupted" || batch.state === "paused"))
    return [...stopEvents, { type: "batch.ended", state: "aborted" }];
  return command.type === "pause" && batch.state === "interrupted"
    ? [...stopEvents, { type: "batch.paused", cause: "user", reason: USER_PAUSE_REASON }]
    : [];
}
