import type { CommandContext } from "../../project/command-context.js";
import { InputError } from "../../support/errors.js";

/** Where the result of `orch dev` goes. */
export interface DevOutputMode {
  worktree?: boolean;
  branch?: boolean;
  ship?: boolean;
  detach?: boolean;
}

/** Validates the flags. pi always sets `detach`, which is dropped if --worktree or --no-branch needs the result. */
export function resolveOutputMode(mode: DevOutputMode, { frontend }: CommandContext): DevOutputMode {
  const flags = [mode.worktree && "--worktree", mode.branch === false && "--no-branch", mode.ship && "--ship"].filter(
    Boolean,
  );
  if (flags.length > 1)
    throw new InputError(`${flags.join(" and ")} say different things about where the work goes. Choose one.`);
  const needsResult = flags.length > 0 && !mode.ship;
  if (needsResult && mode.detach && frontend !== "pi")
    throw new InputError(`${flags[0]} acts when the work is done, so it cannot go with --detach.`);
  return { ...mode, detach: mode.detach && !needsResult };
}
