import { type GitContext, runGit, splitNulFields } from "./run.js";

export interface FileSummary {
  path: string;
  added: number;
  removed: number;
}

/** The line counts of each file that differs between `from` and `to`. Both are 0 for a binary file. */
export async function getDiffSummary(context: GitContext, from: string, to: string): Promise<FileSummary[]> {
  return splitNulFields(await runGit(context, ["diff-tree", "-r", "-z", "--numstat", "--no-renames", from, to])).map(
    (record) => {
      const [added, removed, ...pathParts] = record.split("\t");
      return { path: pathParts.join("\t"), added: Number(added) || 0, removed: Number(removed) || 0 };
    },
  );
}
