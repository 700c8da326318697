import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import type { Problem } from "../support/errors.js";
import { formatList } from "../support/text.js";
import { readAgentDependencies } from "./agent-dependencies.js";
import { checkPromptFileName, containsTask, openPromptCache, readTaskFolder } from "./folder.js";
import { formatId, parseLeadingId, splitId } from "./id.js";
import { INPUT_LIMITS } from "./limits.js";
import type { ParsedPrompt } from "./parsed.js";
import { listTaskFolders, type TaskArea, type TaskFolder } from "./scan.js";
import type { Backlog, TaskSource } from "./source.js";
import type { Dependency, Task } from "./task.js";

export interface FolderSourceOptions {
  root: string;
  areas: readonly TaskArea[];
  /** The directory of the persistent parse cache. */
  cacheDir?: string;
}

/** Task folders in Taskplane's layout. */
export function createFolderSource(options: FolderSourceOptions): TaskSource {
  const listContextFiles = (): string[] =>
    options.areas
      .map(({ path }) => posix.join(path, "CONTEXT.md"))
      .filter((path) => existsSync(join(options.root, path)));
  return {
    name: "folders",
    load: () => loadBacklog(options),
    paths: (tasks) => [...new Set([...tasks.map(({ dir }) => dir), ...listContextFiles()])],
  };
}

async function loadBacklog({ root, areas, cacheDir }: FolderSourceOptions): Promise<Backlog> {
  const { folders, problems } = findFolders(root, areas);
  const cache = openPromptCache(cacheDir);
  const parses: ParsedPrompt[] = [];
  for (const folder of folders) parses.push(await readTaskFolder(root, folder, cache));
  await cache.save();

  const added = areas.map((area) => readAgentDependencies(root, area));
  const edges = new Map(added.flatMap((area) => area.edges));
  const ids = new Set(parses.map(({ task }) => task.id));
  const prefixes = new Set([...ids].map((id) => splitId(id).prefix).filter(Boolean));
  // "UTF-8" matches the ID pattern, but no task in this backlog has that prefix.
  const isBacklogId = (id: string): boolean => ids.has(id) || prefixes.has(splitId(id).prefix);
  return {
    tasks: parses.map(({ task }) => resolveDependencies(task, edges.get(task.id) ?? [], ids)),
    problems: [
      ...problems,
      ...added.flatMap((area) => area.problems),
      ...parses.flatMap((parsed) => [...parsed.problems, ...createMentionWarnings(parsed, isBacklogId)]),
    ],
  };
}

function findFolders(root: string, areas: readonly TaskArea[]): { folders: TaskFolder[]; problems: Problem[] } {
  // Two areas may contain the same directory.
  const folders = new Map<string, TaskFolder>();
  const problems: Problem[] = [];
  for (const area of areas) {
    for (const folder of listTaskFolders(root, area)) {
      if (!containsTask(folder)) problems.push(...checkPromptFileName(folder));
      else if (!folders.has(folder.dir)) folders.set(folder.dir, folder);
      if (folders.size <= INPUT_LIMITS.tasks) continue;
      const message = `The backlog is over the limit of ${INPUT_LIMITS.tasks} tasks.`;
      const remedy = "Move old tasks out of the task folders.";
      return { folders: [], problems: [{ file: area.path, line: 1, message, remedy, severity: "error" }] };
    }
  }
  return { folders: [...folders.values()], problems };
}

/** Adds the agent's dependencies to `task`, and drops the IDs within ranges that are not in `ids`. */
function resolveDependencies(task: Task, added: readonly Dependency[], ids: ReadonlySet<string>): Task {
  const resolved = task.dependencies
    .filter(({ id, inRange }) => !inRange || (ids.has(id) && id !== task.id))
    .map((dependency) =>
      ids.has(dependency.id) ? dependency : { ...dependency, id: parseLeadingId(dependency.id) ?? dependency.id },
    );
  const declared = new Set(resolved.map(({ id }) => id));
  return { ...task, dependencies: [...resolved, ...added.filter(({ id }) => !declared.has(id))] };
}

function createMentionWarnings({ task, mentions }: ParsedPrompt, isBacklogId: (id: string) => boolean): Problem[] {
  const known = mentions.filter(({ id }) => isBacklogId(id));
  const [first] = known;
  if (!first) return [];
  const message = `${task.id} mentions ${formatList([...new Set(known.map(({ id }) => id))])} under its dependencies, but does not wait for that.`;
  const remedy = `To make it wait, start an entry with the ID, and remove any "None": - **Task:** ${formatId(first.id)}`;
  return [{ file: task.file, line: first.line, message, remedy, severity: "warning", task: task.id }];
}
