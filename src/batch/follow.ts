import type { Repo } from "../git/repo.js";
import { followBatch } from "../journal/read.js";
import type { Batch } from "../journal/state.js";
import type { CommandContext } from "../project/command-context.js";
import { formatProgressLine } from "../reports/batch-text.js";
import { getErrorMessage } from "../support/errors.js";
import { sendToDaemon } from "./client.js";
import type { RunRequest } from "./request.js";
import type { WatchdogOptions } from "./watchdog.js";

export interface FollowOptions {
  /** Entries before this time, in epoch milliseconds, are not shown. */
  since: number;
  /** If set, Ctrl-C pauses and then aborts the batch. Otherwise it only stops the output. */
  request?: RunRequest;
  watch?: WatchdogOptions;
}

/** Shows a batch until its process has ended. */
export async function followProgress(
  repo: Repo,
  id: string,
  context: CommandContext,
  { since, request, watch }: FollowOptions,
): Promise<Batch> {
  let [interruptCount, shownCount] = [0, 0];
  const controller = new AbortController();
  const removeListener = context.onInterrupt?.(() => {
    if (!request || ++interruptCount > 2) return controller.abort();
    context.say(
      interruptCount === 1
        ? "Pausing when the running iterations end. Press Ctrl-C again to stop them now."
        : "Stopping now. All work is saved.",
    );
    const command = interruptCount === 1 ? { type: "pause" as const } : { type: "abort" as const, hard: true };
    const rejectNotRunning = async (): Promise<never> => Promise.reject(new Error("The batch is not running."));
    sendToDaemon(repo, { request: { ...request, options: {} }, order: command }, rejectNotRunning).catch((error) =>
      context.say(getErrorMessage(error)),
    );
  });
  const followOnce = (): Promise<Batch> => {
    let replayedCount = 0;
    return followBatch(
      repo.store,
      id,
      (batch, entries) => {
        // `followBatch` replays the journal from its first entry, so entries that were already shown are skipped.
        const newEntries = entries.slice(Math.max(0, shownCount - replayedCount)).filter(({ at }) => at >= since);
        replayedCount += entries.length;
        shownCount = Math.max(shownCount, replayedCount);
        for (const line of newEntries.flatMap((entry) => formatProgressLine(entry, batch) ?? [])) context.say(line);
        context.watch?.(batch, newEntries);
      },
      controller.signal,
    );
  };
  try {
    if (!watch) return await followOnce();
    return await (await import("./watchdog.js")).runWatchdog(watch, context.env, {
      follow: followOnce,
      say: context.say,
      stopped: () => interruptCount > 0,
    });
  } finally {
    removeListener?.();
  }
}
