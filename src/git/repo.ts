import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { InputError } from "../support/errors.js";
import { createNonInteractiveEnv, type GitContext, tryRunGit } from "./run.js";

/** The user's checkout. */
export interface Repo extends GitContext {
  /** The git directory that all worktrees share. */
  commonDir: string;
  /** Orchard's directory in `commonDir`: journals, logs and caches. */
  store: string;
}

export async function openRepo(cwd: string, environment: NodeJS.ProcessEnv): Promise<Repo> {
  const env = createNonInteractiveEnv(environment);
  const result = await tryRunGit({ root: cwd, env }, ["rev-parse", "--show-toplevel", "--git-common-dir"]);
  const [root, commonPath] = result.stdout.split("\n");
  if (result.exitCode !== 0 || !root || !commonPath) {
    const remedy = result.stderr.includes("not a git repository") ? "Change to your project, or run: git init" : "";
    throw new InputError(`${cwd} is not in a git checkout. ${remedy || result.stderr.trim()}`);
  }
  const commonDir = realpathSync(resolve(realpathSync(cwd), commonPath));
  return { root: resolve(root), env, commonDir, store: join(commonDir, "orch") };
}

/** True once the repository has been moved or deleted, after it was opened. */
export const isRepositoryMissing = ({ commonDir }: Repo): boolean => !existsSync(join(commonDir, "HEAD"));

/** Keeps a process from creating directories at the former path of a repository that has been moved. */
export function assertRepositoryExists(repo: Repo): void {
  if (isRepositoryMissing(repo)) throw new Error(`The repository is no longer at ${repo.root}.`);
}
