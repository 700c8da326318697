import { type CleanupResult, collectGarbage } from "../../batch/clean.js";
import { openRepo } from "../../git/repo.js";
import type { CommandContext, CommandReply } from "../command.js";

export async function handleCleanCommand(
  { dryRun }: { dryRun?: boolean },
  context: CommandContext,
): Promise<CommandReply<CleanupResult>> {
  const result = await collectGarbage(await openRepo(context.cwd, context.env), dryRun);
  return { data: result, text: formatCleanupResult(result, dryRun) };
}

export function formatCleanupResult({ removed, kept }: CleanupResult, dryRun?: boolean): string {
  const lines = [
    ...removed.map((name) => `${dryRun ? "Would remove" : "Removed"} ${name}`),
    ...kept.map(({ what: name, why: reason }) => `Kept ${name}: ${reason}`),
  ];
  return lines.join("\n") || "There is nothing to clean.";
}
