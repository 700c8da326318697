import { setTimeout as sleep } from "node:timers/promises";
import { classifyError, DISK_FULL_PATTERN } from "../engine/errors.js";
import type { TaskStop } from "../engine/outcome.js";
import { RemoteUnreachableError } from "../git/remote.js";

/** Classifies an unreachable git remote as an outage, which pauses the batch and does not fail the task. */
export const classifyRemoteError = (error: unknown): TaskStop =>
  error instanceof RemoteUnreachableError && !DISK_FULL_PATTERN.test(error.message)
    ? {
        kind: "infrastructure",
        failure: { cause: "outage", message: `The git remote cannot be used: ${error.message}` },
      }
    : classifyError(error);

const RETRY_DELAY_MS = 1000;

/** Retries `transfer` for up to `timeoutMs` while the remote is unreachable. A failure would repeat the whole call. */
export async function retryTransfer<T>(transfer: () => Promise<T>, timeoutMs: number, signal: AbortSignal): Promise<T> {
  for (const deadline = Date.now() + timeoutMs; ; await sleep(RETRY_DELAY_MS)) {
    try {
      return await transfer();
    } catch (error) {
      if (!(error instanceof RemoteUnreachableError) || signal.aborted || Date.now() > deadline) throw error;
    }
  }
}
