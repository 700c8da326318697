import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkGraph, groupTasksById, isOpen } from "../plan/check.js";
import { loadBacklog, type SourceChoice } from "../project/backlog.js";
import type { Project } from "../project/project.js";
import { type ConvertedTask, convertEntries } from "../sources/convert.js";
import { detectFileSources } from "../sources/detect.js";
import type { BacklogEntry } from "../sources/entry.js";
import { InputError, isError } from "../support/errors.js";
import { formatDoneMarker, writeTaskFolder } from "../tasks/create.js";
import { requireArea } from "./find-task.js";

export interface ImportOptions extends SourceChoice {
  area?: string;
  prefix?: string;
  dryRun?: boolean;
}

export interface ImportResult {
  source: string;
  tasks: (Pick<ConvertedTask["task"], "id" | "dir" | "state"> & { from: string })[];
  /** The number of entries that an earlier import converted. */
  skippedCount: number;
}

/** Converts a file-based backlog to task folders. */
export async function importBacklog(project: Project, args: ImportOptions): Promise<ImportResult> {
  const { prefix, dryRun } = args;
  const { root } = project.repo;
  const { name, entries } = await readForeignBacklog(project, args);
  const { tasks } = await loadBacklog(project, { source: "folders" });
  const converted = convertEntries(entries, { root, area: requireArea(project, args.area), tasks, prefix });
  if (!dryRun) writeTaskFolders(root, converted);

  return {
    source: name,
    tasks: converted.map(({ from, task: { id, dir, state } }) => ({ from, id, dir, state })),
    skippedCount: entries.length - converted.length,
  };
}

async function readForeignBacklog(
  project: Project,
  { source, tag }: SourceChoice,
): Promise<{ name: string; entries: BacklogEntry[] }> {
  let backlog = await loadBacklog(project, { source, tag });
  const other = source || backlog.source.read ? undefined : detectFileSources(project.repo.root)[0]?.name;
  if (other) backlog = await loadBacklog(project, { source: other, tag });
  const { name, read } = backlog.source;
  if (!read)
    throw new InputError("There is nothing to import. orch import converts a taskmaster, docs or harness backlog.");
  const problems = [...backlog.problems, ...checkGraph(backlog.tasks.filter(isOpen), groupTasksById(backlog.tasks))];
  if (problems.some(isError)) throw new InputError(problems.filter(isError));
  return { name, entries: read().entries };
}

/** If a write fails, the task folders that were already created are removed. */
function writeTaskFolders(root: string, converted: readonly ConvertedTask[]): void {
  const createdDirectories: string[] = [];
  try {
    for (const { task, prompt } of converted) {
      writeTaskFolder(root, task, prompt);
      createdDirectories.push(task.dir);
      if (task.state === "done") writeFileSync(join(root, task.dir, ".DONE"), formatDoneMarker(task.id, new Date()));
      if (task.state === "blocked") writeFileSync(join(root, task.dir, ".BLOCKED"), `${task.reason}\n`);
    }
  } catch (error) {
    for (const dir of createdDirectories) rmSync(join(root, dir), { recursive: true });
    throw error;
  }
}
