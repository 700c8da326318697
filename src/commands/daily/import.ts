import { type ImportOptions, type ImportResult, importBacklog } from "../../daily/import-backlog.js";
import { openProject } from "../../project/project.js";
import { InputError } from "../../support/errors.js";
import { formatColumns, formatCount } from "../../support/text.js";
import type { CommandContext, CommandReply } from "../command.js";

export async function importTasks(
  args: ImportOptions,
  context: CommandContext,
): Promise<CommandReply<Omit<ImportResult, "skippedCount">>> {
  const { prefix, dryRun } = args;
  if (prefix !== undefined && !/^[a-z][a-z0-9]{0,29}$/i.test(prefix)) {
    throw new InputError("--prefix is a letter and then letters or digits, such as WEB.");
  }
  const { source, tasks, skippedCount } = await importBacklog(await openProject(context), args);
  const lines = [
    formatColumns(tasks.map(({ from, dir, state }) => [from, "→", dir, state === "open" ? "" : state])),
    `${dryRun ? "Would import" : "Imported"} ${formatCount(tasks.length, "task")} from ${source}.`,
    skippedCount > 0 && `Left ${formatCount(skippedCount, "task")} that an earlier import had converted.`,
    !dryRun && `The ${source} backlog is unchanged. Delete it, or set "source": "folders" in orch.config.json.`,
  ];
  return { data: { source, tasks }, text: lines.filter(Boolean).join("\n") };
}
