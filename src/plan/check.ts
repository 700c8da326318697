import type { Problem } from "../support/errors.js";
import { formatList } from "../support/text.js";
import type { Task } from "../tasks/task.js";
import {
  findCycle,
  findStronglyConnectedComponents,
  formatChain,
  isTopologicallySorted,
  listHardDependencyIds,
  toVertex,
} from "./graph.js";
import { createSuggester } from "./suggest.js";

export type TasksById = ReadonlyMap<string, readonly Task[]>;

export const isOpen = (task: Task): boolean => task.state === "open" && !task.archived;

/** Groups `tasks` by ID. An unfinished archived task is included only if no other task has its ID. */
export function groupTasksById(tasks: readonly Task[]): TasksById {
  const isAbandoned = (task: Task): boolean => task.archived && task.state !== "done";
  const current = tasks.filter((task) => !isAbandoned(task));
  const byId = Map.groupBy(current, ({ id }) => id);
  for (const task of tasks) byId.getOrInsert(task.id, [task]);
  return byId;
}

/** The duplicate IDs, unknown IDs and cycles that touch the tasks in `toRun`. */
export const checkGraph = (toRun: readonly Task[], byId: TasksById): Problem[] => [
  ...findDuplicateIds(toRun, byId),
  ...findUnknownDependencies(toRun, byId),
  ...findCycles(toRun, byId),
];

function findDuplicateIds(toRun: readonly Task[], byId: TasksById): Problem[] {
  if ([...byId.values()].every((sameIdTasks) => sameIdTasks.length === 1)) return [];
  const touched = new Set(toRun.flatMap((task) => [task.id, ...listHardDependencyIds(task)]));
  return [...touched].flatMap((id): Problem[] => {
    const sameIdTasks = byId.get(id) ?? [];
    const task = sameIdTasks.findLast((other) => other.state !== "done");
    if (!task || sameIdTasks.length < 2) return [];
    const others = formatList(sameIdTasks.filter((other) => other !== task).map(({ file, line }) => `${file}:${line}`));
    const message = `${id} is a duplicate ID: it is also used by ${others}.`;
    return [
      {
        file: task.file,
        line: task.line,
        message,
        remedy: "Give each task an ID of its own.",
        severity: "error",
        task: id,
      },
    ];
  });
}

function findUnknownDependencies(toRun: readonly Task[], byId: TasksById): Problem[] {
  const suggest = createSuggester(() => [...byId.keys()]);
  return toRun.flatMap((task) =>
    task.dependencies
      .filter(({ id }) => !byId.has(id))
      .map(
        ({ id, soft, line, file = task.file }): Problem => ({
          file,
          line,
          message: `${task.id} ${soft ? "comes after" : "depends on"} ${id}, which does not exist.`,
          remedy: `${suggest(id, task.id)}To note an outside precondition, write: - **External:** …`,
          severity: soft ? "warning" : "error",
          task: task.id,
        }),
      ),
  );
}

function findCycles(toRun: readonly Task[], byId: TasksById): Problem[] {
  const requested = new Map(toRun.map((task) => [task.id, task]));
  const unfinished = [...byId.values()].flat().filter((task) => task.state !== "done" && !task.archived);
  const vertices = new Map(unfinished.map((task) => [task.id, toVertex(task)]));
  if (isTopologicallySorted([...vertices.values()])) return [];
  return findStronglyConnectedComponents([...vertices.values()]).flatMap((group): Problem[] => {
    const task = requested.get(group.find((id) => requested.has(id)) ?? "");
    const path =
      task && findCycle(task.id, new Map(group.map((id) => [id, vertices.get(id) ?? { id, dependsOn: [] }])));
    if (!path) return [];
    const { line = task.line, file = task.file } = task.dependencies.find(({ id }) => id === path[1]) ?? {};
    const remedy = "Remove one of these dependencies, or mark it (soft).";
    return [
      { file, line, message: `Dependency cycle: ${formatChain(path)}.`, remedy, severity: "error", task: task.id },
    ];
  });
}
