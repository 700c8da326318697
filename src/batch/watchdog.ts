import { setTimeout as sleep } from "node:timers/promises";
import { withNamespace } from "../git/lanes.js";
import { openRepo } from "../git/repo.js";
import { followBatch, isLive, readBatch } from "../journal/read.js";
import type { Batch } from "../journal/state.js";
import { getErrorMessage, InputError } from "../support/errors.js";
import { sendToDaemon } from "./client.js";

export interface WatchdogOptions {
  cwd: string;
  channel?: string;
  batch: string;
  /** The delay between a crash and the restart, in seconds. */
  interval: number;
  maxRestarts: number;
}

interface Watcher {
  follow(): Promise<Batch>;
  say(text: string): void;
  stopped(): boolean;
}

/** Resumes the batch after each crash of its daemon, at most `maxRestarts` times. */
export async function runWatchdog(
  { cwd, channel, batch: id, interval, maxRestarts }: WatchdogOptions,
  env: NodeJS.ProcessEnv,
  watcher?: Watcher,
): Promise<Batch> {
  const repo = withNamespace(await openRepo(cwd, env), channel);
  const { follow, say, stopped } = watcher ?? {
    follow: () => followBatch(repo.store, id, () => {}),
    say: console.log,
    stopped: () => false,
  };
  for (let restarts = 0; ;) {
    const batch = await follow();
    if (batch.state !== "interrupted" || stopped()) return batch;
    if (restarts >= maxRestarts) {
      say(`The batch died, and the watchdog has used its ${maxRestarts} restarts.`);
      return batch;
    }
    say(`The batch died. The watchdog restarts it in ${interval} s (restart ${++restarts} of ${maxRestarts}).`);
    await sleep(interval * 1000);
    // Meanwhile someone may have resumed it, aborted it or started another.
    const latest = readBatch(repo.store);
    if (latest?.id !== id || stopped()) return batch;
    if (latest.state !== "interrupted" || isLive(repo.store, id)) continue;
    await sendToDaemon(repo, { request: { cwd, channel, targets: [], options: {} } }).catch((error) => {
      if (error instanceof InputError) throw error;
      say(getErrorMessage(error));
    });
  }
}
