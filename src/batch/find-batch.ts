import { join } from "node:path";
import { findTask } from "../engine/batch/control-commands.js";
import { withNamespace } from "../git/lanes.js";
import { openRepo, type Repo } from "../git/repo.js";
import { isLive, readBatch } from "../journal/read.js";
import type { Batch, TaskRecord } from "../journal/state.js";
import { listBatchIds } from "../journal/store.js";
import type { CommandContext } from "../project/command-context.js";
import { InputError } from "../support/errors.js";
import { listDirectory } from "../support/files.js";

export const NO_BATCH_MESSAGE = "No batch has run here yet. Start one with: orch run all";

export interface BatchQuery {
  /** A batch ID. */
  batch?: string;
  /** A task ID. */
  id?: string;
  /** Considers only the latest batch of each channel. */
  latestOnly?: boolean;
}

export interface BatchHandle {
  /** With the store of the batch's channel. */
  repo: Repo;
  channel?: string;
  batch: Batch;
}

export const listChannels = (repo: Repo): (string | undefined)[] => [
  undefined,
  ...listDirectory(join(repo.store, "channels")),
];

/** Lists every batch of the repository: the running ones first, and then the rest, newest first. */
export function listBatchLocations(main: Repo): { repo: Repo; channel?: string; id: string; live: boolean }[] {
  const all = listChannels(main).flatMap((channel) => {
    const repo = withNamespace(main, channel);
    return listBatchIds(repo.store).map((id, index, ids) => ({
      repo,
      channel,
      id,
      live: index === ids.length - 1 && isLive(repo.store, id),
    }));
  });
  const getPriority = ({ live, channel }: (typeof all)[number]): number => (live ? (channel ? 1 : 2) : 0);
  return all.sort((a, b) => getPriority(b) - getPriority(a) || b.id.localeCompare(a.id));
}

/** Reads the repository's batches lazily: the running ones first, and then the rest, newest first. */
export function* iterateBatches(main: Repo): Generator<BatchHandle> {
  for (const { repo, channel, id } of listBatchLocations(main)) {
    const batch = readBatch(repo.store, id);
    if (batch) yield { repo, channel, batch };
  }
}

export function findFirstBatch(
  repo: Repo,
  predicate: (handle: BatchHandle) => boolean = () => true,
): BatchHandle | undefined {
  for (const handle of iterateBatches(repo)) if (predicate(handle)) return handle;
  return undefined;
}

export const hasTask = (batch: Batch, id: string): boolean =>
  batch.order.some((taskId) => taskId.toLowerCase() === id.toLowerCase());

/** Returns the batch `query.batch`, else the newest that has the task `query.id`, else the newest. */
export async function findBatch({ cwd, env }: CommandContext, query: BatchQuery = {}): Promise<BatchHandle> {
  const repo = await openRepo(cwd, env);
  const { batch: name, id, latestOnly } = query;
  const isEligible = (handle: BatchHandle): boolean =>
    name ? handle.batch.id === name : !latestOnly || listBatchIds(handle.repo.store).at(-1) === handle.batch.id;
  const handle =
    (id ? findFirstBatch(repo, (candidate) => isEligible(candidate) && hasTask(candidate.batch, id)) : undefined) ??
    findFirstBatch(repo, isEligible);
  if (handle) return handle;
  throw new InputError(name ? `There is no batch ${name}.` : NO_BATCH_MESSAGE);
}

/** Finds the batch for `query`, and the record of task `query.id` in it. The ID is not case-sensitive. */
export async function findBatchTask(
  context: CommandContext,
  query: BatchQuery & { id: string },
): Promise<{ handle: BatchHandle; task: TaskRecord }> {
  const handle = await findBatch(context, query);
  return { handle, task: findTask(handle.batch, query.id) };
}
