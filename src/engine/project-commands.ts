import type { GitContext } from "../git/run.js";
import { detectCommands } from "../worktrees/detect-commands.js";
import { readCommitFiles } from "../worktrees/project-files.js";
import type { Settings } from "./settings.js";

export interface ProjectCommands {
  setup: string | null;
  verify: string | null;
}

/**
 * The commands that apply to `commit`. Those that the user did not set are detected in its files, so a project is
 * verified from the task that adds its first test. `previousVerify` stays in force if the commit suggests none.
 */
export async function resolveCommands(
  context: GitContext,
  settings: Settings,
  commit: string,
  previousVerify = settings.verify,
): Promise<ProjectCommands> {
  const { detected, setup, verify } = settings;
  if (!detected.setup && !detected.verify) return { setup, verify };
  const commands = detectCommands(await readCommitFiles(context, commit));
  return {
    setup: detected.setup ? (commands.setup ?? null) : setup,
    verify: detected.verify ? (commands.verify ?? previousVerify) : verify,
  };
}
