import {
  abortBatch,
  pauseBatch,
  type RestartOptions,
  restartTask,
  sendTaskMessage,
  skipTask,
} from "../../batch/control-batch.js";
import { findBatch } from "../../batch/find-batch.js";
import { isActive, listTasks } from "../../journal/state.js";
import { formatBatchSummary } from "../../reports/batch-text.js";
import { createStatusData, type StatusData } from "../../reports/status-data.js";
import type { CommandContext, CommandReply } from "../command.js";
import { formatLaunchResult, parseWatchdogArgs, runBatch, type WatchdogArgs } from "./launch.js";

export type ResumeArgs = RestartOptions & WatchdogArgs & { force?: boolean };
export type RetryArgs = RestartOptions & { id: string; fresh?: boolean };
export type AcceptArgs = RestartOptions & { id: string };

export interface SendArgs {
  id: string;
  message: string | string[];
}

export async function handlePauseCommand(_args: object, context: CommandContext): Promise<CommandReply<StatusData>> {
  const batch = await pauseBatch(context);
  const data = createStatusData(batch);
  if (batch.state !== "paused") return { data, text: `There is nothing to pause. ${formatBatchSummary(batch)}` };
  const isDraining = listTasks(batch).some(isActive);
  const summary = isDraining ? "Pausing: the running iterations end first, and nothing new starts." : "Paused.";
  return { data, text: `${summary} To resume: orch resume` };
}

export async function handleAbortCommand(
  { hard }: { hard?: boolean },
  context: CommandContext,
): Promise<CommandReply<StatusData>> {
  const { batch, wasFinished } = await abortBatch(context, hard);
  const data = createStatusData(batch);
  if (wasFinished) return { data, text: `There is nothing to abort. ${formatBatchSummary(batch)}` };
  const hint = batch.state === "aborted" ? "\nAll work is saved. To resume: orch resume" : "";
  return { data, text: `${formatBatchSummary(batch)}${hint}` };
}

export async function handleResumeCommand(
  args: ResumeArgs,
  context: CommandContext,
): Promise<CommandReply<StatusData>> {
  const { detach, force: _force, watchdog, interval, maxRestarts, ...options } = args;
  const { channel, batch } = await findBatch(context, { latestOnly: true });
  if (batch.state === "finished" && listTasks(batch).every(({ state }) => state === "done"))
    return { data: createStatusData(batch), text: `There is nothing to resume. ${formatBatchSummary(batch)}` };
  const request = { cwd: context.cwd, channel, targets: [], options };
  return runBatch(request, context, { detach, watchdog: parseWatchdogArgs({ watchdog, interval, maxRestarts }) });
}

export async function handleRetryCommand(
  { id, fresh, ...options }: RetryArgs,
  context: CommandContext,
): Promise<CommandReply<StatusData>> {
  return formatLaunchResult(await restartTask({ type: "retry", id, fresh }, options, context));
}

export async function handleAcceptCommand(
  { id, ...options }: AcceptArgs,
  context: CommandContext,
): Promise<CommandReply<StatusData>> {
  return formatLaunchResult(await restartTask({ type: "accept", id }, options, context));
}

export async function handleSkipCommand(
  { id }: { id: string },
  context: CommandContext,
): Promise<CommandReply<StatusData>> {
  const { batch, taskId } = await skipTask(id, context);
  const text = `Skipped ${taskId}. Its work so far is saved, and what depends on it waits.`;
  return { data: createStatusData(batch), text };
}

export async function handleSendCommand(
  { id, message }: SendArgs,
  context: CommandContext,
): Promise<CommandReply<StatusData>> {
  const { batch, taskId, delivery } = await sendTaskMessage(id, [message].flat().join(" ").trim(), context);
  const texts = {
    sent: `Sent to ${taskId}'s worker.`,
    queued: `${taskId}'s worker gets the message when it next starts.`,
    restarted: `${taskId} continues with your answer.`,
    "restarts-on-resume": `${taskId} continues with your answer when the batch does.`,
  };
  return { data: createStatusData(batch), text: texts[delivery] };
}
