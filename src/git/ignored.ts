import { type GitContext, runGit, splitNulFields, toLiteralPathspec } from "./run.js";

/** The files at or under `paths` that git ignores and does not track. */
export const listIgnoredFiles = async (context: GitContext, paths: readonly string[]): Promise<string[]> =>
  splitNulFields(
    await runGit(context, [
      "ls-files",
      "-z",
      "--others",
      "--ignored",
      "--exclude-standard",
      "--",
      ...paths.map(toLiteralPathspec),
    ]),
  );
