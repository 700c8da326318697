import { type GitContext, runGit, splitNulFields, toLiteralPathspec } from "./run.js";

/** The files of the checkout that git does not ignore, tracked or not; a non-empty `paths` restricts the result. */
export async function listFiles(context: GitContext, paths: readonly string[] = []): Promise<string[]> {
  const args = [
    "ls-files",
    "-z",
    "--cached",
    "--others",
    "--exclude-standard",
    "--deduplicate",
    "--",
    ...paths.map(toLiteralPathspec),
  ];
  return splitNulFields(await runGit(context, args));
}
