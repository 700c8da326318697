import type { Repo } from "../git/repo.js";
import { readBatch } from "../journal/read.js";
import { InputError } from "../support/errors.js";
import { formatList } from "../support/text.js";
import { type BatchHandle, listBatchLocations, NO_BATCH_MESSAGE } from "./find-batch.js";

/** Locates batch `id`, or the latest. Rejects an unknown `id`, because it becomes part of a path. */
export function locateBatch(main: Repo, id?: string): { repo: Repo; id: string } {
  const locations = listBatchLocations(main);
  const location = id === undefined ? locations[0] : locations.find((candidate) => candidate.id === id);
  if (location) return location;
  if (locations.length === 0) throw new InputError(NO_BATCH_MESSAGE);
  throw new InputError(
    `There is no batch "${id}". The latest are ${formatList(locations.map((candidate) => candidate.id))}.`,
  );
}

/** Reads that one journal only, where `findBatch` reads all that are newer. */
export function readSelectedBatch(main: Repo, batchId?: string): BatchHandle {
  const { repo, id } = locateBatch(main, batchId);
  const batch = readBatch(repo.store, id);
  if (!batch) throw new InputError(`Batch ${id} has just been removed.`);
  return { repo, batch };
}
