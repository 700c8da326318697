import { existsSync } from "node:fs";
import { isError } from "../support/errors.js";
import type { Backlog } from "../tasks/source.js";
import type { Task } from "../tasks/task.js";
import { formatDay, getMidnight, type IsoDate } from "./clock.js";
import { getDailyFilePath, writeDailyFile } from "./files.js";
import { readRunsBetween } from "./history.js";
import { buildLog } from "./log.js";
import { addNote, type DailyLogEntry, getDefaultDailyDirectory, getSettings, readNotes } from "./notes.js";
import { type DailyPage, renderPage } from "./page.js";
import { buildRows, type DayData, getListedIds } from "./rows.js";

export interface DailyFile extends DailyPage {
  file: string;
  /** The paths to which manually edited files were renamed. */
  backupFiles: string[];
}

export const getDailyDirectory = (store: string, notes: readonly DailyLogEntry[]): string =>
  getSettings(notes).dir ?? getDefaultDailyDirectory(store);

/** Writes today's file. The first call on a new day also finalizes the most recent earlier file. */
export function refreshDailyFile(store: string, backlog: Backlog, now = Date.now()): DailyFile {
  const notes = readNotes(store);
  const directory = getDailyDirectory(store, notes);
  const today = formatDay(now);
  const lastDay = formatDay(notes.findLast(({ type }) => type === "listed")?.at ?? 0);
  const isNewDay = lastDay < today && existsSync(getDailyFilePath(directory, lastDay));
  const past = isNewDay ? buildPastPage(store, lastDay, backlog, notes) : undefined;
  const closed = past && writeDailyFile(directory, lastDay, renderPage(past, now));

  const page = buildPage(today, loadDayData(store, today, backlog.tasks, notes), backlog);
  const { file, backupFile } = writeDailyFile(directory, today, renderPage(page, now));
  const known = getListedIds(notes);
  const ids = page.rows.map(({ id }) => id).filter((id) => !known.has(id));
  if (ids.length > 0 || lastDay !== today) addNote(store, { type: "listed", ids }, now);
  const moved = [closed?.backupFile, backupFile].flatMap((path) => path || []);
  return { ...page, file, backupFiles: moved };
}

function loadDayData(store: string, day: IsoDate, tasks: readonly Task[], notes: readonly DailyLogEntry[]): DayData {
  const [start, end] = [getMidnight(day), getMidnight(day, 1)];
  return { start, tasks, notes: notes.filter(({ at }) => at < end), runs: readRunsBetween(store, start, end) };
}

const buildPage = (day: IsoDate, dayData: DayData, { problems }: Backlog): DailyPage => ({
  day,
  rows: buildRows(dayData),
  log: buildLog(dayData),
  problems: problems.filter(isError),
});

/** Builds the page as of the end of `day`: later tasks are excluded, and tasks completed later are open. */
function buildPastPage(store: string, day: IsoDate, backlog: Backlog, notes: readonly DailyLogEntry[]): DailyPage {
  const dayData = loadDayData(store, day, [], notes);
  const listed = getListedIds(dayData.notes);
  const start = getMidnight(day, 1);
  const later = buildRows({
    start,
    tasks: backlog.tasks,
    notes,
    runs: readRunsBetween(store, start, Number.POSITIVE_INFINITY),
  });
  const reopened = new Set(later.filter(({ status }) => status === "completed").map(({ id }) => id));
  const tasks = backlog.tasks
    .filter(({ id }) => listed.has(id))
    .map((task): Task => (reopened.has(task.id) ? { ...task, state: "open" } : task));
  return buildPage(day, { ...dayData, tasks }, backlog);
}
