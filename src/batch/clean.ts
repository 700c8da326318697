import { existsSync } from "node:fs";
import { join } from "node:path";
import { acquireLockAndRecover, isTakeover, listRepositoryWorktrees } from "../engine/batch/recover.js";
import { listAllTaskCommits } from "../git/history.js";
import { withNamespace } from "../git/lanes.js";
import { isAncestor, resolveCommit } from "../git/objects.js";
import { deleteRefs, getBranchRef, getCurrentBranch, listRefs, type Ref } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { getLiveOwner } from "../journal/owner.js";
import type { Batch } from "../journal/state.js";
import { getErrorMessage } from "../support/errors.js";
import { removePath } from "../support/files.js";
import { saveUnreferencedChanges } from "../worktrees/checkpoint.js";
import { readLease } from "../worktrees/lease.js";
import { getLanesDirectory, listKeptPaths, removeLanesDirectory } from "../worktrees/location.js";
import { listLinkedLanes } from "../worktrees/migrate.js";
import { iterateBatches, listChannels } from "./find-batch.js";

export interface CleanupResult {
  removed: string[];
  kept: { what: string; why: string }[];
}

const UNTRACKED_FILES_REASON =
  "it holds files that workers wrote and git ignores or does not track. Delete it when you need none of them";

/** Saves and removes the lanes, and deletes the branches and refs whose work is in the working branch. */
export async function collectGarbage(repo: Repo, dryRun = false): Promise<CleanupResult> {
  const result: CleanupResult = { removed: [], kept: [] };
  const channels = listChannels(repo).map((channel) => withNamespace(repo, channel));
  const cacheDirectory = join(getLanesDirectory(repo), "cache");
  if (existsSync(cacheDirectory) && !channels.some(({ store }) => getLiveOwner(store))) {
    if (!dryRun) removePath(cacheDirectory);
    result.removed.push(cacheDirectory);
  }
  for (const channel of channels) {
    const lanesDirectory = getLanesDirectory(channel);
    await removeLanes(channel, result, dryRun);
    result.kept.push(...listKeptPaths(lanesDirectory).map((what) => ({ what, why: UNTRACKED_FILES_REASON })));
  }
  const batches = new Map([...iterateBatches(repo)].map(({ batch }) => [batch.id, batch]));
  const refsToDelete: string[] = [];
  // A branch is Orchard's only if a batch's journal says that the batch created it.
  const ownBranches = new Set(
    [...batches.keys()].flatMap((id) => [getBranchRef(`orch/${id}`), getBranchRef(`orch-${id}`)]),
  );
  // A detached HEAD, or an orch branch that the user is only looking at, keeps no work once they switch away.
  const userBranch = getBranchRef((await getCurrentBranch(repo)) ?? "");
  const head = ownBranches.has(userBranch) ? undefined : await resolveCommit(repo, userBranch);
  const integrated = head ? await listAllTaskCommits(repo, head) : new Set<string>();
  const refs = await listRefs(repo, "refs/heads/orch/", "refs/heads/orch-*", "refs/orch/");
  for (const ref of refs.filter(({ name }) => ownBranches.has(name) || name.startsWith("refs/orch/"))) {
    const reason = await getReasonToKeep(repo, ref, batches, integrated, head);
    if (reason) result.kept.push({ what: ref.name, why: reason });
    else refsToDelete.push(ref.name);
  }
  if (!dryRun && refsToDelete.length > 0) await deleteRefs(repo, refsToDelete);
  return { ...result, removed: [...result.removed, ...refsToDelete] };
}

async function removeLanes(repo: Repo, { removed, kept }: CleanupResult, dryRun: boolean): Promise<void> {
  const linkedLanes = listLinkedLanes(repo);
  if (linkedLanes.length === 0 && !existsSync(getLanesDirectory(repo))) return;
  using lock = dryRun ? undefined : await acquireLockAndRecover(repo);
  if (dryRun) removed.push(...linkedLanes.map(({ root }) => root));
  const inUse = dryRun ? getLiveOwner(repo.store) !== undefined : !lock;
  for (const worktree of await listRepositoryWorktrees(repo)) {
    try {
      if (inUse) throw new Error("a batch is running");
      if (isTakeover(worktree) && readLease(worktree)) throw new Error("you have taken it over");
      if (!dryRun) {
        await saveUnreferencedChanges(worktree);
        worktree.remove();
      }
      removed.push(worktree.root);
    } catch (error) {
      kept.push({ what: worktree.root, why: getErrorMessage(error) });
    }
  }
  if (lock) removeLanesDirectory(repo);
}

async function getReasonToKeep(
  repo: Repo,
  { name, commit, worktree }: Ref,
  batches: Map<string, Batch>,
  integrated: Set<string>,
  head: string | undefined,
): Promise<string | undefined> {
  if (name.startsWith("refs/heads/")) {
    const unfinished = [...batches.values()].some(
      ({ branch, state }) => `refs/heads/${branch}` === name && state !== "finished" && state !== "aborted",
    );
    if (worktree) return `it is checked out in ${worktree}`;
    if (unfinished) return "its batch has not ended";
    return head && (await isAncestor(repo, commit, head)) ? undefined : "it is not integrated";
  }
  const [batch = "", id = "", attempt] = name.split("/").slice(2);
  const task = batches.get(batch)?.tasks[id];
  if (!task)
    return head && (await isAncestor(repo, commit, head))
      ? undefined
      : "it holds saved files that are in no branch of yours";
  const isAttemptIntegrated =
    task.commit &&
    integrated.has(task.commit) &&
    task.verify?.result !== "earlier" &&
    Number(attempt) >= task.freshSince;
  if (isAttemptIntegrated) return undefined;
  return `this work on ${id} is not integrated (orch diff ${id} --batch ${batch} --attempt ${attempt})`;
}
