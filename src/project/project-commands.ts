import { detectCommands } from "../worktrees/detect-commands.js";
import { readDirectoryFiles } from "../worktrees/project-files.js";
import type { Project } from "./project.js";

export interface ProjectCommand {
  /** False if there is no command to run. */
  command: string | false;
  /** True if the config does not set it, so it was detected from the project's files. */
  detected: boolean;
}

/** The verify and setup commands that a batch would run. */
export function getProjectCommands({ repo, config }: Project): Record<"verify" | "setup", ProjectCommand> {
  const detected = detectCommands(readDirectoryFiles(repo.root));
  const resolveCommand = (key: "verify" | "setup"): ProjectCommand => ({
    command: config[key] ?? detected[key] ?? false,
    detected: config[key] === undefined,
  });
  return { verify: resolveCommand("verify"), setup: resolveCommand("setup") };
}
