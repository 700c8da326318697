import type { Task } from "../tasks/task.js";
import { listSoftDependencyIds, sortTopologically } from "./graph.js";

/** Adds soft dependencies, so that the order A, B, C still puts C after A if B is not in `tasks`. */
export function preserveSoftOrder(tasks: readonly Task[], backlog: readonly Task[]): Task[] {
  if (tasks.length === backlog.length) return [...tasks];
  const inBatch = new Set(tasks.map(({ id }) => id));
  const excluded = backlog
    .filter(({ id }) => !inBatch.has(id))
    .map((task) => ({ id: task.id, dependsOn: listSoftDependencyIds(task) }));
  const predecessorsById = new Map<string, string[]>();
  const findNearestInBatch = (ids: readonly string[]): string[] => [
    ...new Set(ids.flatMap((id) => (inBatch.has(id) ? id : (predecessorsById.get(id) ?? [])))),
  ];
  for (const { id, dependsOn } of sortTopologically(excluded)) predecessorsById.set(id, findNearestInBatch(dependsOn));
  return tasks.map((task) => {
    const declared = new Set([task.id, ...task.dependencies.map(({ id }) => id)]);
    const added = findNearestInBatch(listSoftDependencyIds(task)).filter((id) => !declared.has(id));
    if (added.length === 0) return task;
    return {
      ...task,
      dependencies: [...task.dependencies, ...added.map((id) => ({ id, soft: true, line: task.line }))],
    };
  });
}
