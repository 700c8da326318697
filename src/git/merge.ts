import { createGitError, type GitContext, splitNulFields, tryRunGit } from "./run.js";

export interface MergeTreeResult {
  /** With conflict markers in the files that conflict. */
  tree: string;
  conflicts: string[];
}

/** Merges two commits with no checkout. */
export async function mergeCommits(context: GitContext, ours: string, theirs: string): Promise<MergeTreeResult> {
  const args = ["merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", ours, theirs];
  const result = await tryRunGit(context, args);
  const [tree, ...conflicts] = splitNulFields(result.stdout);
  if (result.exitCode > 1 || !tree) throw createGitError(args, result);
  // Some conflicts, such as a split rename of a directory, name no file. Only the exit code reports them.
  return { tree, conflicts: result.exitCode === 1 && conflicts.length === 0 ? ["."] : conflicts };
}
