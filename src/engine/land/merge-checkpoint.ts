import type { Checkpoint } from "../../git/checkpoint.js";
import { editCommit } from "../../git/edit.js";
import { mergeCommits } from "../../git/merge.js";
import { commitTree, formatTreeRevision, getTreeEntries } from "../../git/objects.js";
import type { GitContext } from "../../git/run.js";
import { isWithinDirectory } from "../gates/classify-changes.js";

export interface MergedTree {
  /** A tree or a commit. It has conflict markers in the files that conflict. */
  tree: string;
  conflicts: string[];
}

/** Merges `work` into `onto`. For conflicts in `taskDir`, PROMPT.md comes from `onto` and other files from `work`. */
export async function mergeCheckpoint(
  context: GitContext,
  work: Checkpoint,
  onto: string,
  taskDir: string,
): Promise<MergedTree> {
  if (work.base === onto) return { tree: formatTreeRevision(work.commit), conflicts: [] };
  // The merge base must be the work's base, whatever the agent's own commits say, and also when `onto` does not descend
  // from it. merge-tree cannot be told so before git 2.40, so both sides are made its children.
  const createChildCommit = (commit: string): Promise<string> =>
    commitTree(context, { tree: formatTreeRevision(commit), parents: [work.base], message: "orch: side" });
  const [ours, flat] = await Promise.all([createChildCommit(onto), createChildCommit(work.commit)]);
  const merged = await mergeCommits(context, ours, flat);
  const own = merged.conflicts.filter((path) => isWithinDirectory(taskDir, path));
  if (own.length === 0) return merged;
  const settled = {
    ...(await getTreeEntries(context, flat, own)),
    ...(await getTreeEntries(
      context,
      onto,
      own.filter((path) => path === `${taskDir}/PROMPT.md`),
    )),
  };
  const marked = await commitTree(context, { tree: merged.tree, parents: [onto], message: "orch: merge" });
  return {
    tree: formatTreeRevision(await editCommit(context, marked, settled)),
    conflicts: merged.conflicts.filter((path) => !own.includes(path)),
  };
}
