import { writeTodayFile } from "../../batch/write-today-file.js";
import { removeOldDailyFiles } from "../../daily/files.js";
import { readNotes } from "../../daily/notes.js";
import { STATUS_LABELS } from "../../daily/page.js";
import { type DailyFile, getDailyDirectory } from "../../daily/refresh.js";
import { type DailyOptions, parseKeepDays, saveSettings } from "../../daily/settings.js";
import { openProject } from "../../project/project.js";
import { formatProblem } from "../../support/errors.js";
import { formatColumns, formatCount, truncateToWidth } from "../../support/text.js";
import type { CommandContext, CommandReply } from "../command.js";
import { formatDailyLocation } from "./daily-text.js";

export interface InitDailyData extends Pick<DailyFile, "day" | "file" | "problems"> {
  tasks: DailyFile["rows"];
  removed: string[];
}

export async function initDaily(args: DailyOptions, context: CommandContext): Promise<CommandReply<InitDailyData>> {
  const keepDays = parseKeepDays(args);
  const project = await openProject(context);
  const { store } = project.repo;
  if (args.dir || args.source || args.tag) await saveSettings(project, args, context.cwd);
  const shouldClean = args.clean || args.keepDays !== undefined;
  const removed = shouldClean
    ? removeOldDailyFiles(getDailyDirectory(store, readNotes(store)), keepDays, Date.now())
    : [];
  const daily = await writeTodayFile(project);
  const { day, file, rows, problems } = daily;
  const lines = [
    formatSummary(daily),
    shouldClean && `Removed ${formatCount(removed.length, "old daily file")}.`,
    formatDailyLocation(daily),
  ];
  return {
    data: { day, file, tasks: rows, removed, problems },
    text: [...problems.map(formatProblem), ...lines].filter(Boolean).join("\n"),
  };
}

function formatSummary({ day, rows }: DailyFile): string {
  if (rows.length === 0) return `${day}: no tasks. To add one: orch add ID "title"`;
  const table = rows.map((row) => [
    String(row.batch),
    row.id,
    truncateToWidth(row.title, 60),
    STATUS_LABELS[row.status],
  ]);
  const carried = rows.filter((row) => row.carried).length;
  return `${formatColumns([["Batch", "ID", "Task", "Status"], ...table])}\n\n${day}: ${formatCount(rows.length, "task")}, ${carried} carried over.`;
}
