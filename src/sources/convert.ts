import { join, posix } from "node:path";
import { readText } from "../support/files.js";
import { createIdGenerator, formatTaskFolderName, type IdRequest } from "../tasks/create.js";
import { joinId, splitId } from "../tasks/id.js";
import { renderPrompt } from "../tasks/render.js";
import type { Task } from "../tasks/task.js";
import type { BacklogEntry } from "./entry.js";

/** A task folder to write. `from` is the task's ID in the other tool. */
export interface ConvertedTask {
  from: string;
  task: Task;
  prompt: string;
}

/** The line by which a later import recognises the task. Task Master's IDs are unique only within a tag. */
const formatOrigin = ({ id, file, area }: Task): string =>
  `Imported from task ${id} of ${encodeURI(file)}${file.endsWith(".json") ? `, tag ${encodeURI(area ?? "")}` : ""}.`;

/** Assigns new IDs to the `entries` that are not imported yet. Cancelled and deferred tasks go into the archive. */
export function convertEntries(entries: readonly BacklogEntry[], request: IdRequest): ConvertedTask[] {
  const imported = findImportedTasks(request);
  const newEntries = entries.filter(({ task }) => !imported.has(formatOrigin(task)));
  const allocateId = createIdAllocator(newEntries, request);
  const assignedIds = entries.map(({ task }) => imported.get(formatOrigin(task)) ?? allocateId(task.id));
  const ids = new Map(entries.map(({ task }, index) => [task.id, assignedIds[index]]));
  return entries.flatMap(({ task: old, text }, index) => {
    const id = assignedIds[index];
    if (!id || imported.has(formatOrigin(old))) return [];
    const dir = posix.join(
      request.area.path,
      old.state === "skipped" ? "archive" : "",
      formatTaskFolderName(id, old.title),
    );
    const dependencies = old.dependencies.flatMap((dependency) => {
      const renamed = ids.get(dependency.id);
      return renamed ? { ...dependency, id: renamed } : [];
    });
    const task = { ...old, id, dir, file: `${dir}/PROMPT.md`, dependencies };
    const prompt = renderPrompt(task, { ...text, sections: { ...text.sections, Origin: formatOrigin(old) } });
    return { from: old.id, task, prompt };
  });
}

function findImportedTasks({ root, tasks }: IdRequest): Map<string, string> {
  return new Map(
    tasks.flatMap(({ id, file }) => {
      const lines = readText(join(root, file))?.match(/^Imported from task .*/gm) ?? [];
      return lines.slice(-1).map((line) => [line.trim(), id] as const);
    }),
  );
}

/** Maps task 7 to WEB-007 if the numbers are unused, because task descriptions refer to those numbers. */
function createIdAllocator(newEntries: readonly BacklogEntry[], request: IdRequest): (id: string) => string {
  const { prefix, digits } = splitId(createIdGenerator(request)());
  const old = newEntries.map(({ task }) => task.id);
  const canKeepNumbers =
    new Set(old).size === old.length && old.every((id) => /^[1-9]\d{0,8}$/.test(id) && +id >= +digits);
  return canKeepNumbers ? (id) => joinId(prefix, Number(id), digits.length) : createIdGenerator(request);
}
