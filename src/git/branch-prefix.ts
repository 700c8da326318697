import { type GitContext, runGit } from "./run.js";

/**
 * Whether a branch named `prefix` exists locally, or on origin as of the last fetch. Git then cannot create
 * `<prefix>/<name>`. Letter case is ignored, as it is by the default file systems of macOS and Windows.
 */
export async function isBranchPrefixTaken(context: GitContext, prefix: string): Promise<boolean> {
  const refs = [`refs/heads/${prefix}`, `refs/remotes/origin/${prefix}`];
  const output = await runGit(context, ["for-each-ref", "--ignore-case", "--format=%(refname)", ...refs]);
  return output.split("\n").some((ref) => refs.includes(ref.toLowerCase()));
}

/** `<prefix>/<name>`, or `<prefix>-<name>` if the prefix is taken. */
export async function createBranchName(context: GitContext, prefix: string, name: string): Promise<string> {
  return `${prefix}${(await isBranchPrefixTaken(context, prefix)) ? "-" : "/"}${name}`;
}
