import { existsSync } from "node:fs";
import { join } from "node:path";
import { copyObjects } from "../git/copy-objects.js";
import { editCommit } from "../git/edit.js";
import { mergeCommits } from "../git/merge.js";
import {
  commitTree,
  findMergeBase,
  formatTreeRevision,
  getTreeEntries,
  listChanges,
  resolveCommit,
} from "../git/objects.js";
import { updateRef } from "../git/refs.js";
import { type GitContext, runGit, tryRunGit } from "../git/run.js";
import type { Worktree } from "./worktree.js";

/**
 * Copies the commits that `objectIds` reach in the private repository to the user's, and returns their tips. Those that
 * `savedCommits` reach are skipped. A private repository that is corrupt yields none: the files are the work.
 */
export async function importCommits(
  worktree: Worktree,
  objectIds: readonly string[],
  savedCommits: readonly string[],
): Promise<string[]> {
  const candidates = [...new Set(objectIds)].filter((id) => !savedCommits.includes(id));
  if (candidates.length === 0) return [];
  const { repo } = worktree;
  const objects = join(worktree.paths.privateGitDirectory, "objects");
  const alternates = existsSync(objects) ? JSON.stringify(objects) : undefined;
  const combined = { root: repo.root, env: { ...repo.env, GIT_ALTERNATE_OBJECT_DIRECTORIES: alternates } };
  const args = ["rev-list", "--ignore-missing", "--parents", "--stdin", "--not", "--branches", "--tags", "--remotes"];
  const input = `${[...candidates, ...savedCommits.map((id) => `^${id}`)].join("\n")}\n`;
  const { exitCode, stdout } = await tryRunGit(combined, args, { input });
  const rows =
    exitCode === 0 && stdout
      ? stdout
          .trim()
          .split("\n")
          .map((line) => line.split(" "))
      : [];
  const commits = new Set(rows.flatMap((row) => row.slice(0, 1)));
  const parents = new Set(rows.flatMap((row) => row.slice(1)));
  const tips = [...commits.difference(parents)];
  if (tips.length === 0) return [];
  const boundary = [...parents.difference(commits)].map((id) => `^${id}`);
  return copyObjects(combined, repo, [...tips, ...boundary]).then(
    () => tips,
    async (error) => {
      // Only a failure to read the private repository is ignored. One to write the user's must stop the save.
      if (String(error).includes("unpack-objects")) throw error;
      return [];
    },
  );
}

/** Those of `commits` that the user's repository has, that none of the user's branches reach, and that `head` lacks. */
export async function listUnmergedCommits(
  context: GitContext,
  commits: readonly string[],
  head: string,
): Promise<string[]> {
  if (commits.length === 0) return [];
  const args = ["rev-list", "--ignore-missing", "--stdin", "--not", "--branches", "--tags", "--remotes"];
  const unmerged = (await runGit(context, args, { input: `${[...commits, `^${head}`].join("\n")}\n` })).split("\n");
  return [...new Set(commits)].filter((commit) => unmerged.includes(commit));
}

export interface WorktreeSnapshot {
  tree: string;
  /** The commit that the files are based on. */
  head: string;
  /** Commits that the checkpoint's history must keep. */
  keep: string[];
}

/** What `git rebase --abort` would leave: the files of `rebaseOrigin`, and the untracked ones. */
export async function undoRebase(
  context: GitContext,
  snapshot: WorktreeSnapshot,
  rebaseOrigin: string,
): Promise<WorktreeSnapshot> {
  if (!(await resolveCommit(context, rebaseOrigin))) return snapshot;
  const { tree, head, keep } = snapshot;
  const added = (await listChanges(context, head, tree)).filter(({ before }) => !before);
  const existing = await getTreeEntries(
    context,
    rebaseOrigin,
    added.map(({ path }) => path),
  );
  const edits = Object.fromEntries(
    added.flatMap(({ path, after }) => (after && !existing[path] ? [[path, after]] : [])),
  );
  const interrupted = await commitTree(context, { tree, parents: [head], message: "checkpoint: during a rebase" });
  const restored = await runGit(context, [
    "rev-parse",
    formatTreeRevision(await editCommit(context, rebaseOrigin, edits)),
  ]);
  return { tree: restored, head: rebaseOrigin, keep: [...keep, interrupted] };
}

/**
 * If HEAD was switched to history that lacks `base`, the files lack landed work, and capturing them would undo it. After
 * an amend or a soft reset, HEAD lacks `base` too, but the files do not.
 */
export async function rebaseSnapshot(
  context: GitContext,
  snapshot: WorktreeSnapshot,
  base: string,
): Promise<WorktreeSnapshot> {
  const { tree, head, keep } = snapshot;
  const mergeBase = head === base ? base : await findMergeBase(context, base, head);
  if (mergeBase === base || mergeBase === undefined) return snapshot;
  const landed = await listChanges(context, mergeBase, base);
  const current = new Map((await listChanges(context, base, tree)).map(({ path, after }) => [path, after?.oid]));
  const missingCount = landed.filter(
    ({ path, before }) => current.has(path) && current.get(path) === before?.oid,
  ).length;
  if (missingCount < landed.filter(({ path }) => !current.has(path)).length) return snapshot;
  const commit = await commitTree(context, { tree, parents: [head], message: "checkpoint: away from the task's base" });
  return { tree: (await mergeCommits(context, base, commit)).tree, head, keep: [...keep, commit] };
}

/** Keeps `commit` under `refs/orch/found/`, which `orch clean` leaves until the user has merged it. */
export const keepCommit = (context: GitContext, label: string, commit: string): Promise<void> =>
  updateRef(context, `refs/orch/found/${label.replace(/[^\w-]+/g, "-")}-${commit.slice(0, 8)}`, commit);
