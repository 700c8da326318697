import { statSync } from "node:fs";
import type { JournalEntry } from "../journal/events.js";
import { isLive } from "../journal/read.js";
import { markInterrupted, reduceJournal } from "../journal/reducer.js";
import { JournalReplayer } from "../journal/replay.js";
import type { Batch } from "../journal/state.js";
import { getJournalPath, listBatchIds } from "../journal/store.js";

export interface BatchRun {
  batch: Batch;
  entries: JournalEntry[];
}

/** A batch that continues a branch repeats the `task.landed` entries of earlier batches. */
const isNewEntry = (entry: JournalEntry): boolean => entry.type !== "task.landed" || entry.verify !== "earlier";

/** Reads the batches active between `from` and `until` and their predecessor, oldest first, as of `until`. */
export function readRunsBetween(store: string, from: number, until: number): BatchRun[] {
  const ids = listBatchIds(store);
  const previousIndex = ids.findLastIndex((id) => statSync(getJournalPath(store, id)).mtimeMs < from);
  const recent = ids.filter(
    (id, index) => index >= previousIndex || statSync(getJournalPath(store, id)).mtimeMs >= from,
  );
  return recent.flatMap((id) => {
    const all: JournalEntry[] = [];
    new JournalReplayer(getJournalPath(store, id)).advance((entry) => all.push(entry));
    const entries = all.filter(({ at }) => at < until);
    const batch = reduceJournal(entries);
    const hasContinued = entries.length < all.length || isLive(store, id);
    return batch ? { batch: hasContinued ? batch : markInterrupted(batch), entries: entries.filter(isNewEntry) } : [];
  });
}
