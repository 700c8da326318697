import { type GitContext, GitError, runGit, tryRunGit } from "./run.js";

/** The installed version, such as "2.39.5", or undefined if git cannot be spawned. */
export async function getGitVersion(context: GitContext): Promise<string | undefined> {
  try {
    return /\d+\.\d+(?:\.\d+)?/.exec((await tryRunGit(context, ["--version"])).stdout)?.[0];
  } catch (error) {
    if (error instanceof GitError) return undefined;
    throw error;
  }
}

/** Initializes a repository at `context.root` and commits its files, without the user's hooks or signing keys. */
export async function initScratchRepo(context: GitContext, message: string): Promise<void> {
  await runGit(context, ["init", "-q", "--template=", "-b", "main"]);
  const settings = {
    "user.name": "Orchard",
    "user.email": "orchard@localhost",
    "commit.gpgsign": "false",
    "core.hooksPath": ".git/hooks",
    "core.autocrlf": "false",
  };
  for (const setting of Object.entries(settings)) await runGit(context, ["config", ...setting]);
  await runGit(context, ["add", "-A", "--force"]);
  await runGit(context, ["commit", "-q", "-m", message]);
}
