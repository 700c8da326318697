import { loadConfig } from "../config/load.js";
import type { Config } from "../config/schema.js";
import { openRepo, type Repo } from "../git/repo.js";
import type { Problem } from "../support/errors.js";
import type { CommandContext } from "./command-context.js";

export interface Project {
  repo: Repo;
  config: Config;
  /** The config file that was read, if any. */
  file?: string;
  /** Problems in the config. They are reported together with those in the tasks. */
  problems: Problem[];
}

export async function openProject({ cwd, env }: Pick<CommandContext, "cwd" | "env">): Promise<Project> {
  return reopenProject({ repo: await openRepo(cwd, env) });
}

/** The same repository, with its config read again. */
export const reopenProject = async ({ repo }: Pick<Project, "repo">): Promise<Project> => ({
  repo,
  ...(await loadConfig(repo.root)),
});
