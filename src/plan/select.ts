import { posix, relative, resolve } from "node:path";
import type { Problem } from "../support/errors.js";
import { listPathPrefixes } from "../support/paths.js";
import type { Task } from "../tasks/task.js";
import { createSuggester } from "./suggest.js";

export interface BaseDirectories {
  root: string;
  cwd: string;
}

/** The paths in the repository that a target may mean: from the working directory, or else from the root. */
export function resolveTargetPaths(target: string, { root, cwd }: BaseDirectories): string[] {
  // pi's file completion puts an @ before a path.
  const variants = [target, target.replace(/^@/, "")].map((path) => path.replaceAll("\\", "/"));
  const paths = variants.flatMap((path) => [cwd, root].map((base) => relative(root, resolve(base, path))));
  return [...new Set(paths.map((path) => path.replaceAll("\\", "/") || "."))];
}

/** The tasks that the targets name, in whatever state. No target means all. */
export function selectTargets(
  tasks: readonly Task[],
  targets: readonly string[],
  directories: BaseDirectories,
): { selected: Set<Task>; problems: Problem[] } {
  const isAll = (target: string): boolean => target.toLowerCase() === "all";
  if (targets.every(isAll)) return { selected: new Set(tasks), problems: [] };
  const index = buildTargetIndex(tasks);
  const find = (target: string): readonly Task[] | undefined => {
    if (isAll(target)) return tasks;
    const paths = target.trim() ? resolveTargetPaths(target, directories).map((path) => `path ${path}`) : [];
    const keys = [`id ${target}`, `area ${target}`, ...paths, `name ${target.replace(/[\\/]$/, "")}`];
    return keys.map((key) => index.get(key.toLowerCase())).find(Boolean);
  };
  const suggest = createSuggester(() => tasks.flatMap((task) => [task.id, task.dir, task.area ?? task.id]));
  const words = targets.flatMap((target) =>
    find(target) || !/[^,],/.test(target) ? target : target.split(",").filter(Boolean),
  );
  const problems = words
    .filter((word) => !find(word))
    .map((word): Problem => {
      const remedy = `${suggest(word)}A target is all, a PROMPT.md, a folder, an area or an ID. orch list shows the tasks.`;
      return { file: "", line: 0, message: `"${word}" names no task.`, remedy, severity: "error" };
    });
  return { selected: new Set(words.flatMap((word) => find(word) ?? [])), problems };
}

function buildTargetIndex(tasks: readonly Task[]): Map<string, Task[]> {
  const index = new Map<string, Task[]>();
  for (const task of tasks) {
    const keys = new Set([`id ${task.id}`, `name ${posix.basename(task.dir)}`, `path ${task.dir}/STATUS.md`, "path ."]);
    if (task.area) keys.add(`area ${task.area}`).add(`name ${task.area}/${task.id}`);
    for (const path of listPathPrefixes(task.file)) keys.add(`path ${path}`);
    for (const key of keys) index.getOrInsert(key.toLowerCase(), []).push(task);
  }
  return index;
}
