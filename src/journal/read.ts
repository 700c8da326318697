import { watch } from "node:fs";
import { connect } from "node:net";
import type { JournalEntry } from "./events.js";
import { getLiveOwner } from "./owner.js";
import { markInterrupted } from "./reducer.js";
import { JournalReplayer } from "./replay.js";
import type { Batch } from "./state.js";
import { getJournalPath, listBatchIds } from "./store.js";

/** Reads the current state of batch `id`, by default the latest. */
export function readBatch(store: string, id = listBatchIds(store).at(-1)): Batch | undefined {
  if (!id || !listBatchIds(store).includes(id)) return undefined;
  const replay = new JournalReplayer(getJournalPath(store, id));
  // Checked before and after the read, so that a process that starts or exits meanwhile is not mistaken for a crash.
  const wasLive = isLive(store, id);
  const batch = replay.advance();
  return wasLive || isLive(store, id) ? batch : markInterrupted(batch);
}

export const isLive = (store: string, id: string): boolean => getLiveOwner(store)?.batch === id;

/**
 * Calls `onChange` with the batch and all its entries so far, and then with each new group of entries. It resolves to
 * the last state when the batch's process has ended, or `signal` is aborted.
 */
export function followBatch(
  store: string,
  id: string,
  onChange: (batch: Batch, entries: JournalEntry[]) => void,
  signal?: AbortSignal,
): Promise<Batch> {
  return new Promise((resolve, reject) => {
    const replay = new JournalReplayer(getJournalPath(store, id));
    const owner = getLiveOwner(store);
    const watcher = watch(getJournalPath(store, id), () => update("live"));
    // The socket closes the moment that the process dies, however it dies.
    const socket = owner?.batch === id && owner.socket ? connect(owner.socket) : undefined;
    const onAbort = (): void => update("left");
    let isClosed = false;

    function update(trigger: "live" | "left" | "ended"): void {
      if (isClosed) return;
      try {
        const entries: JournalEntry[] = [];
        const reduced = replay.advance((entry) => entries.push(entry));
        const batch = trigger === "ended" ? markInterrupted(reduced) : reduced;
        if (entries.length > 0 || batch !== reduced) onChange(batch, entries);
        if (trigger === "live") return;
        resolve(batch);
      } catch (error) {
        reject(error);
      }
      isClosed = true;
      watcher.close();
      socket?.destroy();
      signal?.removeEventListener("abort", onAbort);
    }

    watcher.on("error", reject);
    socket
      ?.on("error", () => {})
      .on("close", () => update("ended"))
      .resume();
    signal?.addEventListener("abort", onAbort);
    update(signal?.aborted ? "left" : socket ? "live" : "ended");
  });
}
