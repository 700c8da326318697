import { readTaskDiff, rescueTask, type SavedWorkQuery, type TaskDiff } from "../../batch/saved-work.js";
import { formatColumns } from "../../support/text.js";
import type { CommandContext, CommandReply } from "../command.js";

export type SavedArgs = SavedWorkQuery;

export interface RescueData {
  id: string;
  branch: string;
  commit: string;
}

export async function handleDiffCommand(
  args: SavedArgs & { stat?: boolean },
  context: CommandContext,
): Promise<CommandReply<TaskDiff>> {
  const data = await readTaskDiff(args, context);
  const text = args.stat
    ? formatColumns(data.files.map(({ path, added, removed }) => [path, `+${added}`, `-${removed}`]))
    : data.diff;
  return { data, text: text || `${data.id} has changed nothing.` };
}

export async function handleRescueCommand(
  args: SavedArgs & { branch?: string },
  context: CommandContext,
): Promise<CommandReply<RescueData>> {
  const { id, branch, commit } = await rescueTask(args, context);
  return {
    data: { id, branch, commit },
    text: `${id}'s work is on the branch ${branch}, as one commit (${commit.slice(0, 7)}). Look at it with: git show ${branch}`,
  };
}
