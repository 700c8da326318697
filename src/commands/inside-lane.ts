import { openRepo } from "../git/repo.js";
import { InputError } from "../support/errors.js";
import type { CommandContext } from "./command.js";

/** Throws if `cwd` is in the repository of the agent's own batch. Other repositories, such as test fixtures, are allowed. */
export async function rejectOwnBatch(command: string, { cwd, env }: CommandContext): Promise<void> {
  const repo = await openRepo(cwd, env);
  if (env.ORCH_REPOSITORY && ![env.ORCH_REPOSITORY, env.ORCH_LANE_GIT_DIR].includes(repo.commonDir)) return;
  throw new InputError(
    `An agent (ORCH_ROLE=${env.ORCH_ROLE}) may not run "orch ${command}" on the repository that it works for. To ask the user, write .BLOCKED in the task folder.`,
  );
}
