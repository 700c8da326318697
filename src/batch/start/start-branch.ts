import { posix } from "node:path";
import { CONFIG_FILE } from "../../config/load.js";
import { isLocalFile } from "../../engine/gates/classify-changes.js";
import { getLandedTaskCommits } from "../../git/history.js";
import { isAncestor, resolveCommit } from "../../git/objects.js";
import { getBranchRef } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { createSnapshotCommit, findLatestSnapshot, hashFiles, mergeSnapshotCommit } from "../../git/snapshot.js";
import { readStatus, type WorktreeStatus } from "../../git/status.js";
import { type Batch, listTasks, type TaskRecord } from "../../journal/state.js";
import { InputError } from "../../support/errors.js";
import { createPathMatcher } from "../../support/paths.js";
import { formatList } from "../../support/text.js";
import { ALWAYS_IGNORED } from "../../worktrees/worktree.js";

/** The status of a checkout that has at least one commit. */
export type CheckoutStatus = WorktreeStatus & { head: string };

/** The start was refused because of modified files. `--allow-dirty` overrides it. */
export class DirtyCheckoutError extends InputError {}

/** Only the engine reads these, and from the checkout. */
const ENGINE_ONLY_FILES = [CONFIG_FILE, ".pi/taskplane-config.json", ".worktreeinclude"];

export function rejectDirtyCheckout({ entries }: WorktreeStatus, taskPaths: readonly string[]): void {
  const isAllowed = createPathMatcher([...taskPaths, ...ENGINE_ONLY_FILES]);
  const dirty = entries.filter(({ kind, path }) => kind === "modified" && !isAllowed(path)).map(({ path }) => path);
  if (dirty.length === 0) return;
  throw new DirtyCheckoutError(
    `Workers would not see your uncommitted changes to ${formatList(dirty)}.\n  Commit them, or start anyway with --allow-dirty.`,
  );
}

export interface BranchState {
  tip: string;
  /** Commits by task ID, of the tasks that are on the branch and not in the user's. */
  landed: Map<string, string>;
}

/** Returns undefined if `branch` does not exist. */
export async function readBranchState(repo: Repo, branch: string, head: string): Promise<BranchState | undefined> {
  const tip = await resolveCommit(repo, getBranchRef(branch));
  return tip === undefined
    ? undefined
    : { tip, landed: (await isAncestor(repo, tip, head)) ? new Map() : await getLandedTaskCommits(repo, head, tip) };
}

/** Merges `head` and the uncommitted files under `paths` into `tip`. Returns the commit, or the conflicting paths. */
export async function mergeCheckout(
  repo: Repo,
  tip: string,
  head: string,
  paths: readonly string[],
  sign: boolean,
): Promise<{ commit: string } | { conflicts: string[] }> {
  const [previous, uncommitted] = await Promise.all([
    findLatestSnapshot(repo, head, tip),
    listUncommittedFiles(repo, paths),
  ]);
  const snapshotPaths = (previous?.files ?? []).map(({ path }) => path).filter(createPathMatcher(paths));
  const files = await hashFiles(repo, [...new Set([...uncommitted, ...snapshotPaths])]);
  return mergeSnapshotCommit(repo, tip, await createSnapshotCommit(repo, head, previous, files, sign), sign);
}

/** Ignored files are taken only from a task whose very definition is ignored, as when a user keeps tasks out of git. */
async function listUncommittedFiles(repo: Repo, paths: readonly string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const directories = paths.length > 50 ? [...new Set(paths.map((path) => posix.dirname(path)))] : paths;
  const isIncluded = createPathMatcher(paths);
  const entries = (await readStatus(repo, directories.length > 50 ? ["."] : directories)).entries.filter(
    ({ path }) => isIncluded(path) && !path.endsWith("/"),
  );
  const ignored = new Set(entries.filter(({ kind }) => kind === "ignored").map(({ path }) => path));
  const isHidden = createPathMatcher(paths.filter((path) => ignored.has(path) || ignored.has(`${path}/PROMPT.md`)));
  const isExcluded = (path: string): boolean =>
    isLocalFile(path) || path.split("/").some((part) => ALWAYS_IGNORED.includes(part));
  return entries
    .filter(({ path, kind }) => kind === "modified" || (!isExcluded(path) && (kind === "untracked" || isHidden(path))))
    .map(({ path }) => path);
}

/** The commit of the task that landed last. */
export function getLastLandedCommit(batch: Batch): string | undefined {
  const landedAt = (task: TaskRecord): number => task.spans.at(-1)?.to ?? 0;
  return listTasks(batch)
    .filter(({ commit }) => commit)
    .sort((a, b) => landedAt(a) - landedAt(b))
    .at(-1)?.commit;
}

/** Whether what the batch landed is in the user's branch, by `orch integrate` or by plain git. */
export async function isIntegrated(repo: Repo, batch: Batch, head: string): Promise<boolean> {
  const previous = getLastLandedCommit(batch);
  return batch.integrated !== undefined || (previous !== undefined && (await isAncestor(repo, previous, head)));
}
