import { join } from "node:path";
import { removeStaleLocks } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { acquireLock, type Lock } from "../../journal/owner.js";
import { readBatch } from "../../journal/read.js";
import { terminateMarkedProcesses } from "../../process/process-tree.js";
import { terminateRegisteredProcesses } from "../../process/registry.js";
import { listDirectory, removePath } from "../../support/files.js";
import { saveUnreferencedChanges } from "../../worktrees/checkpoint.js";
import { hasLease, readLease } from "../../worktrees/lease.js";
import { createLanesDirectory, getMetadataRoot, getRepositoryKey, isCopiedStore } from "../../worktrees/location.js";
import { listLinkedLanes, migrateLinkedLane } from "../../worktrees/migrate.js";
import { openSourceRepository } from "../../worktrees/source-repository.js";
import { listWorktrees, type Worktree } from "../../worktrees/worktree.js";

const getMarker = (key: string): string => `ORCH_OF_${key.toUpperCase()}`;

/** Adds an environment variable to `repo.env` that identifies child processes after a crash. */
export function withProcessMarker(repo: Repo): Repo {
  createLanesDirectory(repo);
  return { ...repo, env: { ...repo.env, [getMarker(getRepositoryKey(repo))]: "1" } };
}

/** Where the holder of the store's lock records the processes that it starts. */
export const getProcessRegistry = (repo: Repo): string => join(repo.store, "processes");

/** The repository's worktrees, with an identity to save their files under. */
export async function listRepositoryWorktrees(repo: Repo): Promise<Worktree[]> {
  const isEmpty = listDirectory(getMetadataRoot(repo)).length === 0 || isCopiedStore(repo);
  return isEmpty ? [] : listWorktrees(await openSourceRepository(repo));
}

export const isTakeover = (worktree: Worktree): boolean => /[\\/]takeover-[^\\/]+$/.test(worktree.root);

/**
 * Takes the repository's lock, or returns undefined while another process has it. It first ends what a dead batch left
 * running, converts lanes of an earlier format, and saves every lane that still holds work.
 */
export async function acquireLockAndRecover(repo: Repo): Promise<Lock | undefined> {
  const lock = acquireLock(repo.store);
  if (!lock) return undefined;
  // The processes, lanes and temp files that a copied store names are those of the original.
  if (isCopiedStore(repo)) {
    for (const path of [getMetadataRoot(repo), getProcessRegistry(repo)]) removePath(path);
    createLanesDirectory(repo);
    return lock;
  }
  const linkedLanes = listLinkedLanes(repo);
  if (lock.crashed) {
    const keys = new Set([getRepositoryKey(repo), ...linkedLanes.map(({ root }) => join(root, "..").slice(-10))]);
    await Promise.all([
      terminateRegisteredProcesses(getProcessRegistry(repo)),
      ...[...keys].map(getMarker).map(terminateMarkedProcesses),
    ]);
    const batch = readBatch(repo.store);
    if (batch) removeStaleLocks(repo, batch);
    if (lock.crashed.scratch) removePath(lock.crashed.scratch);
  }
  if (linkedLanes.length === 0 && !hasLease(repo)) return lock;
  const source = await openSourceRepository(withProcessMarker(repo));
  for (const lane of linkedLanes) await migrateLinkedLane(source, lane);
  const leased = listWorktrees(source).filter((worktree) => readLease(worktree) && !isTakeover(worktree));
  // A lane that cannot be saved keeps its lease, and is never used or removed.
  await Promise.allSettled(leased.map(saveUnreferencedChanges));
  return lock;
}
