import { mkdirSync } from "node:fs";
import { resolve } from "node:path";
import { loadBacklog, type SourceChoice } from "../project/backlog.js";
import type { Project } from "../project/project.js";
import { getErrorMessage, InputError, isError } from "../support/errors.js";
import { addNote, getSettings, readNotes } from "./notes.js";
import { resolveSourceChoice } from "./source-choice.js";

export interface DailyOptions extends SourceChoice {
  dir?: string;
  clean?: boolean;
  keepDays?: number;
}

export function parseKeepDays({ keepDays = 30 }: Pick<DailyOptions, "keepDays">): number {
  if (!Number.isInteger(keepDays) || keepDays < 1) throw new InputError("--keep-days is a whole number from 1.");
  return keepDays;
}

/** Validates the source and `args.dir` first, because every later daily command uses them. */
export async function saveSettings(project: Project, args: DailyOptions, cwd: string): Promise<void> {
  const choice = resolveSourceChoice(project, args);
  const { tasks, problems } = await loadBacklog(project, choice);
  if (tasks.length === 0 && problems.some(isError)) throw new InputError(problems.filter(isError));
  const dir = args.dir ? resolve(cwd, args.dir) : getSettings(readNotes(project.repo.store)).dir;
  try {
    if (dir) mkdirSync(dir, { recursive: true });
  } catch (error) {
    throw new InputError(`The daily files cannot be kept in ${dir}: ${getErrorMessage(error)}`);
  }
  addNote(project.repo.store, { type: "settings", settings: { ...choice, dir } });
}
