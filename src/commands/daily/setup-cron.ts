import { createCronEntry, updateCrontab } from "../../daily/cron-job.js";
import { parseKeepDays } from "../../daily/settings.js";
import { openProject } from "../../project/project.js";
import type { CommandContext, CommandReply } from "../command.js";

interface CronArgs {
  keepDays?: number;
  remove?: boolean;
  dryRun?: boolean;
}

export async function setupCron(
  args: CronArgs,
  context: CommandContext,
): Promise<CommandReply<{ line: string; changed: boolean }>> {
  const { repo } = await openProject(context);
  const keepDays = parseKeepDays(args);
  const entry = createCronEntry(repo, keepDays, context.env);
  const { line } = entry;
  if (args.dryRun) return { data: { line, changed: false }, text: line };

  const changed = await updateCrontab(entry, args.remove ? "remove" : "install", context.env);
  const removal = changed
    ? "Removed this repository's line from your crontab."
    : "Your crontab has no line for this repository.";
  const text = `At midnight, cron will start the new day's file and remove those over ${keepDays} days old:\n  ${line}\nTo undo: orch setup-cron --remove`;
  return { data: { line, changed }, text: args.remove ? removal : text };
}
