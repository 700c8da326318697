import { normalizeRepositoryPath } from "../files.js";
import type { PlannedTask } from "./schema.js";

export interface RepairResult {
  /** In topological order. */
  tasks: PlannedTask[];
  /** A message for each repair. */
  notes: string[];
}

/** A task that exists, and that planned ones may depend on. */
export interface ExistingTask {
  id: string;
  dependsOn: string[];
}

/** Makes planned tasks runnable: no dangling dependency, no cycle, no file outside the repository. */
export function repairTasks(planned: readonly PlannedTask[], known: readonly ExistingTask[]): RepairResult {
  const notes: string[] = [];
  const resolveName = createNameResolver([...known.map((task) => task.id), ...planned.map((task) => task.key)]);
  const tasks = planned.map((task) => ({
    ...task,
    dependsOn: resolveAll(task.dependsOn, resolveName, (name) =>
      notes.push(`"${task.title}" needed ${name}, which does not exist; that dependency was dropped.`),
    ),
    fileScope: resolveAll(task.fileScope, normalizeRepositoryPath, (path) =>
      notes.push(`"${task.title}" named ${path}, which is outside the project; that path was dropped.`),
    ),
  }));
  return { tasks: removeCycles(tasks, known, notes), notes };
}

/** Returns a case-insensitive lookup in `names`. */
export function createNameResolver(names: readonly string[]): (name: string) => string | undefined {
  const byLowerCase = new Map(names.map((name) => [name.toLowerCase(), name]));
  return (name) => byLowerCase.get(name.toLowerCase());
}

function resolveAll(
  values: string[],
  resolve: (value: string) => string | undefined,
  onUnresolved: (value: string) => void,
): string[] {
  for (const value of values) if (resolve(value) === undefined) onUnresolved(value);
  return [...new Set(values.flatMap((value) => resolve(value) ?? []))];
}

/** Planners list tasks in execution order, so a cycle is broken at an edge that points to a later task. */
function removeCycles(tasks: PlannedTask[], known: readonly ExistingTask[], notes: string[]): PlannedTask[] {
  const position = new Map(tasks.map((task, index) => [task.key, index]));
  const graph = new Map(known.map((task) => [task.id, task.dependsOn]));
  for (const task of tasks) graph.set(task.key, []);
  const edges = tasks.flatMap((task, index) =>
    task.dependsOn.map((dependency) => ({
      task,
      need: dependency,
      forward: (position.get(dependency) ?? -1) >= index,
    })),
  );
  for (const { task, need } of edges.sort((a, b) => Number(a.forward) - Number(b.forward))) {
    if (!collectReachable([need], graph).has(task.key)) graph.get(task.key)?.push(need);
    else {
      const other = tasks[position.get(need) ?? -1]?.title ?? need;
      notes.push(`"${task.title}" needed "${other}", which made a cycle; that dependency was dropped.`);
    }
  }
  return sortTopologically(tasks.map((task) => ({ ...task, dependsOn: graph.get(task.key) ?? [] })));
}

/** Returns `start` and its transitive dependencies. */
export function collectReachable(start: readonly string[], graph: ReadonlyMap<string, readonly string[]>): Set<string> {
  const reached = new Set(start);
  for (const key of reached) for (const dependency of graph.get(key) ?? []) reached.add(dependency);
  return reached;
}

function sortTopologically(tasks: PlannedTask[]): PlannedTask[] {
  const byKey = new Map(tasks.map((task) => [task.key, task]));
  const ordered = new Set<PlannedTask>();
  const visit = (task: PlannedTask | undefined): void => {
    if (!task || ordered.has(task)) return;
    for (const dependency of task.dependsOn) visit(byKey.get(dependency));
    ordered.add(task);
  };
  tasks.forEach(visit);
  return [...ordered];
}
