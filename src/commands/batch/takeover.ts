import { requireTakeover, takeOverTask } from "../../batch/takeover.js";
import type { StatusData } from "../../reports/status-data.js";
import type { CommandContext, CommandReply } from "../command.js";
import { handleRetryCommand } from "./control.js";
import { handleStatusCommand } from "./status.js";

export interface TakeoverArgs {
  id?: string;
  return?: boolean;
  detach?: boolean;
}

/** The batch's status without `id` or with `return`. Otherwise the task and the directory of its worktree. */
export type TakeoverData = StatusData | { id: string; dir: string };

export async function handleTakeoverCommand(
  args: TakeoverArgs,
  context: CommandContext,
): Promise<CommandReply<TakeoverData>> {
  if (!args.id) return handleStatusCommand({}, context);
  if (args.return) {
    await requireTakeover(args.id, context);
    return handleRetryCommand({ id: args.id, detach: args.detach }, context);
  }
  const { taskId, directory } = await takeOverTask(args.id, context);
  const text = `${taskId} is yours. Its work is in:\n  ${directory}\nEdit it there, and create .DONE in its task folder if you finish it. Then hand it back with:\n  orch takeover ${taskId} --return`;
  return { data: { id: taskId, dir: directory }, text };
}
