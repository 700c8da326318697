import { findTask, restartsTask, type TaskControlCommand } from "../engine/batch/control-commands.js";
import { followBatch, isLive, readBatch } from "../journal/read.js";
import type { Batch } from "../journal/state.js";
import type { CommandContext } from "../project/command-context.js";
import { InputError } from "../support/errors.js";
import { sendControlCommand } from "./control.js";
import { findBatch, findBatchTask } from "./find-batch.js";
import { type LaunchResult, launchBatch } from "./launch.js";
import type { BatchOptions } from "./request.js";

export type RestartOptions = BatchOptions & { detach?: boolean };

const MAX_MESSAGE_LENGTH = 100_000;

export async function pauseBatch(context: CommandContext): Promise<Batch> {
  return sendControlCommand(await findBatch(context, { latestOnly: true }), { type: "pause" });
}

/** Aborts the latest batch, and waits for its process to end. `wasFinished` is true if there was nothing to abort. */
export async function abortBatch(
  context: CommandContext,
  hard?: boolean,
): Promise<{ batch: Batch; wasFinished: boolean }> {
  const handle = await findBatch(context, { latestOnly: true });
  const { store } = handle.repo;
  const batch = await sendControlCommand(handle, { type: "abort", hard });
  if (batch.state === "finished") return { batch, wasFinished: true };
  if (!hard && isLive(store, batch.id)) context.say("Letting the workers wrap up. To stop them now: orch abort --hard");
  return { batch: await followBatch(store, batch.id, () => {}), wasFinished: false };
}

export async function skipTask(id: string, context: CommandContext): Promise<{ batch: Batch; taskId: string }> {
  const handle = await findBatch(context, { id, latestOnly: true });
  const batch = await sendControlCommand(handle, { type: "skip", id });
  return { batch, taskId: findTask(batch, id).id };
}

/** Applies a `command` after which its task runs. First saves the user's changes, if they have taken the task over. */
export async function restartTask(
  command: TaskControlCommand,
  { detach, ...options }: RestartOptions,
  context: CommandContext,
): Promise<LaunchResult> {
  const handle = await findBatch(context, { id: command.id, latestOnly: true });
  await (await import("./takeover.js")).saveTakeover(handle, command.id);
  return launchBatch({ cwd: context.cwd, channel: handle.channel, targets: [], options }, context, { detach, command });
}

export interface MessageResult {
  batch?: Batch;
  taskId: string;
  /** `restarted` and `restarts-on-resume` mean that the message answered a blocked or failed task. */
  delivery: "sent" | "queued" | "restarted" | "restarts-on-resume";
}

export async function sendTaskMessage(id: string, message: string, context: CommandContext): Promise<MessageResult> {
  if (!message || message.length > MAX_MESSAGE_LENGTH)
    throw new InputError(`A message has from 1 to ${MAX_MESSAGE_LENGTH} characters.`);
  const command = { type: "send" as const, id, message };
  const { handle, task } = await findBatchTask(context, { id, latestOnly: true });
  if (restartsTask(task, command)) {
    const { batch } = await restartTask(command, { detach: true }, context);
    const isPaused = readBatch(handle.repo.store)?.state === "paused";
    return { batch, taskId: task.id, delivery: isPaused ? "restarts-on-resume" : "restarted" };
  }
  const batch = await sendControlCommand(handle, command);
  return { batch, taskId: task.id, delivery: findTask(batch, id).messages.length > 0 ? "queued" : "sent" };
}
