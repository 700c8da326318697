import { once, setMaxListeners } from "node:events";
import { dirname, join } from "node:path";
import { type BatchHandle, listBatchLocations } from "../batch/find-batch.js";
import { listStoreDirectories, type Repo } from "../batch/repository-view.js";
import { locateBatch } from "../batch/select-batch.js";
import type { JournalEntry } from "../journal/events.js";
import { followBatch } from "../journal/read.js";
import type { Batch } from "../journal/state.js";
import { getBatchDirectory, getBatchesDirectory, getTranscriptPath, listBatchIds } from "../journal/store.js";
import { getErrorMessage } from "../support/errors.js";
import { listDirectory } from "../support/files.js";
import { watchDirectory } from "./watch.js";

export interface TrackedState {
  found?: BatchHandle;
  /** The batch that actions apply to. */
  latest?: string;
  error?: string;
}

export interface BatchObserver {
  /** Replaces all earlier state. The batch is then mutated in place until the next call. */
  replaced(state: TrackedState): void;
  changed(batch: Batch, entries: readonly JournalEntry[]): void;
  /** A log of this task has grown. */
  logged(id: string): void;
}

/**
 * Follows batch `batchId` across daemon restarts, or the latest batch if `batchId` is undefined. While no daemon runs,
 * it waits for file system events instead of polling.
 */
export async function trackBatch(
  repo: Repo,
  batchId: string | undefined,
  signal: AbortSignal,
  observer: BatchObserver,
): Promise<void> {
  while (!signal.aborted) {
    const iteration = new AbortController();
    const invalidate = (): void => iteration.abort();
    const aborted = once(iteration.signal, "abort");
    setMaxListeners(0, iteration.signal);
    signal.addEventListener("abort", invalidate);
    await followOnce(repo, batchId, iteration, observer).catch((error) =>
      observer.replaced({ error: getErrorMessage(error) }),
    );
    await aborted;
    signal.removeEventListener("abort", invalidate);
  }
}

/** Publishes the batch while its daemon runs, and aborts `iteration` when the state must be read again. */
async function followOnce(
  mainRepo: Repo,
  batchId: string | undefined,
  iteration: AbortController,
  observer: BatchObserver,
): Promise<void> {
  const latest = watchLatestBatch(mainRepo, iteration);
  const id = batchId ?? latest;
  if (id === undefined) return observer.replaced({});
  const { repo } = locateBatch(mainRepo, id);

  let [hasSnapshot, hasChanged, following] = [false, false, true];
  watchLogs(dirname(getTranscriptPath(repo.store, id, "")), iteration.signal, observer);
  watchDirectory(getBatchDirectory(repo.store, id), iteration.signal, () => {
    hasChanged = true;
    if (!following) iteration.abort();
  });
  const publishBatch = (batch: Batch, entries: readonly JournalEntry[]): void => {
    if (hasSnapshot && batch.state !== "interrupted") observer.changed(batch, entries);
    else observer.replaced({ found: { repo, batch }, latest });
    hasSnapshot = true;
  };
  await followBatch(repo.store, id, publishBatch, iteration.signal).finally(() => {
    following = false;
    // Another process may have taken the batch over as this one ended.
    if (hasChanged) iteration.abort();
  });
}

/** Returns the latest batch's ID, and aborts `iteration` when a new or resumed batch may have become the latest. */
function watchLatestBatch(mainRepo: Repo, iteration: AbortController): string | undefined {
  const getLatestId = (): string | undefined => listBatchLocations(mainRepo)[0]?.id;
  const invalidate = (): void => iteration.abort();
  const checkLatest = (name?: string): void => void (name && getLatestId() !== latest && invalidate());
  watchDirectory(join(mainRepo.store, "channels"), iteration.signal, invalidate);
  for (const store of listStoreDirectories(mainRepo)) {
    watchDirectory(getBatchesDirectory(store), iteration.signal, invalidate);
    // A daemon records its batch in `owners`, and a batch's directory is created shortly before its journal.
    watchDirectory(join(store, "owners"), iteration.signal, checkLatest);
    const known = listBatchIds(store);
    const idsWithoutJournal = listDirectory(getBatchesDirectory(store)).filter((name) => !known.includes(name));
    for (const name of idsWithoutJournal) watchDirectory(getBatchDirectory(store, name), iteration.signal, invalidate);
  }
  const latest = getLatestId();
  return latest;
}

function watchLogs(directory: string, signal: AbortSignal, { logged }: BatchObserver): void {
  watchDirectory(directory, signal, (changed) => {
    for (const name of changed ? [changed] : listDirectory(directory))
      logged(name.replace(/\.(?:jsonl|verify\.log)$/, ""));
  });
}
