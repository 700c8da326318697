import { type ArchiveMove, type ArchiveOptions, archiveTasks } from "../../authoring/archive.js";
import { openProject } from "../../project/project.js";
import { formatColumns, formatCount } from "../../support/text.js";
import type { CommandContext, CommandReply } from "../command.js";

export async function handleArchiveCommand(
  args: ArchiveOptions,
  context: CommandContext,
): Promise<CommandReply<{ archived: ArchiveMove[] }>> {
  const moves = await archiveTasks(await openProject(context), args, context.cwd);
  const moved = formatCount(new Set(moves.map(({ id }) => id)).size, "task");
  const outcome = args.dryRun ? `Would archive ${moved}.` : `Archived ${moved}. Commit the move before the next batch.`;
  const text =
    moves.length > 0
      ? `${formatColumns(moves.map(({ id, to }) => [id, to]))}\n${outcome}`
      : "No finished task has files to archive.";
  return { data: { archived: moves }, text };
}
