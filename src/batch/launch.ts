import type { ControlCommand } from "../engine/batch/control-commands.js";
import { withNamespace } from "../git/lanes.js";
import { openRepo, type Repo } from "../git/repo.js";
import { readBatch } from "../journal/read.js";
import type { Batch } from "../journal/state.js";
import type { CommandContext } from "../project/command-context.js";
import { formatStartMessage } from "../reports/batch-text.js";
import { DirtyCheckoutResponse, sendToDaemon, spawnDaemon } from "./client.js";
import { followProgress } from "./follow.js";
import { getLandingMode } from "./landing/mode.js";
import type { AcceptedResponse, DaemonRequest } from "./protocol.js";
import type { RunRequest } from "./request.js";
import type { WatchdogOptions } from "./watchdog.js";

export interface LaunchOptions {
  detach?: boolean;
  command?: ControlCommand;
  watchdog?: Pick<WatchdogOptions, "interval" | "maxRestarts">;
}

export type LaunchResult =
  /** There was nothing to run. `batch` is the latest batch, if there is one. */
  | { kind: "idle"; batch?: Batch; notes: string[] }
  | { kind: "detached"; batch: Batch; notes: string[] }
  /** `isComplete`: every task that the caller waited for is done or skipped. */
  | { kind: "followed"; batch: Batch; isComplete: boolean };

/** Starts, resumes or joins the repository's batch, and follows it to its end unless `detach` is set. */
export async function launchBatch(
  runRequest: RunRequest,
  context: CommandContext,
  { detach, command, watchdog }: LaunchOptions = {},
): Promise<LaunchResult> {
  const repo = withNamespace(await openRepo(runRequest.cwd, context.env), runRequest.channel);
  const request = { pi: context.pi, ...runRequest };
  const response = await sendStartMessage(repo, { request, order: command }, context);
  const startedBatch = readBatch(repo.store, response.batch);
  if (!response.batch || !startedBatch) return { kind: "idle", batch: startedBatch, notes: response.notes };

  const watch = watchdog && { ...watchdog, cwd: repo.root, channel: request.channel, batch: response.batch };
  const notes = [...response.notes, formatStartMessage(startedBatch)];
  if (detach) {
    if (watch) await spawnDaemon(repo, { watch });
    return { kind: "detached", batch: startedBatch, notes };
  }
  context.say(notes.join("\n"));
  const batch = await followProgress(repo, response.batch, context, { since: response.since, request, watch });
  return { kind: "followed", batch, isComplete: isRunComplete(batch, response.asked) };
}

/** If uncommitted changes prevent the start and the user confirms, sends `message` again with `allowDirty`. */
async function sendStartMessage(
  repo: Repo,
  message: DaemonRequest,
  { confirm }: CommandContext,
): Promise<AcceptedResponse> {
  try {
    return await sendToDaemon(repo, message);
  } catch (error) {
    if (
      !(error instanceof DirtyCheckoutResponse) ||
      !(await confirm?.(`${error.message.split("\n")[0]} Start anyway?`))
    )
      throw error;
    const options = { ...message.request.options, allowDirty: true };
    return sendToDaemon(repo, { ...message, request: { ...message.request, options } });
  }
}

function isRunComplete(batch: Batch, requestedIds: string[]): boolean {
  const isSettled = (id: string): boolean => ["done", "skipped"].includes(batch.tasks[id]?.state ?? "done");
  return batch.pause?.cause !== "halt" && getLandingMode(batch).listAwaitedTasks(batch, requestedIds).every(isSettled);
}
