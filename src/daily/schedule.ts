import {
  buildOrderGraph,
  findCycle,
  findStronglyConnectedComponents,
  listHardDependencyIds,
  type Vertex,
} from "../plan/graph.js";
import { computeWaves } from "../plan/waves.js";
import { InputError } from "../support/errors.js";
import { createTask } from "../tasks/render.js";
import type { Task } from "../tasks/task.js";
import { computeComplexity, type EffortEstimate } from "./complexity.js";

/** The minimum that `schedule` needs of a task. Task satisfies it. */
export interface Schedulable extends EffortEstimate {
  id: string;
  dependsOn?: readonly string[];
  /** As a Task has them. A soft one that is not in the list is ignored. */
  dependencies?: readonly { id: string; soft?: boolean }[];
  /** A task that is `done` meets dependencies and is in no batch. */
  state?: string;
}

export interface ScheduleOptions {
  /** A level with more tasks is split. 10 by default. */
  maxBatchSize?: number;
}

/**
 * Batches of tasks that can run together: each task after all that it depends on, and the simplest first within a
 * batch. A duplicate ID, an unknown dependency or a cycle is an InputError.
 */
export function scheduleTasks<T extends Schedulable>(tasks: readonly T[], options: ScheduleOptions = {}): T[][] {
  checkIds(tasks);
  const unfinished = tasks.filter((task) => task.state !== "done");
  checkCycles(unfinished.map((task) => ({ id: task.id, dependsOn: listHardDependencies(task) })));
  return groupIntoBatches(unfinished, options);
}

/** Like `schedule`, but without validation, so that an invalid backlog can be displayed. */
export function groupIntoBatches<T extends Schedulable>(
  tasks: readonly T[],
  { maxBatchSize = 10 }: ScheduleOptions = {},
): T[][] {
  if (!Number.isInteger(maxBatchSize) || maxBatchSize < 1)
    throw new InputError("maxBatchSize is a whole number from 1.");
  const byId = new Map(tasks.map((task) => [task.id, task]));
  return computeWaves(buildOrderGraph(tasks.map(toTask))).flatMap((wave) => {
    const level = wave.flatMap((id) => byId.get(id) ?? []).sort((a, b) => computeComplexity(a) - computeComplexity(b));
    const length = Math.ceil(level.length / maxBatchSize);
    return Array.from({ length }, (_, index) => level.slice(index * maxBatchSize, (index + 1) * maxBatchSize));
  });
}

const toTask = ({ id, dependsOn = [], dependencies = [] }: Schedulable): Task =>
  createTask({
    id,
    title: id,
    dependencies: [
      ...dependsOn.map((dependency) => ({ id: dependency, soft: false, line: 0 })),
      ...dependencies.map((dependency) => ({ id: dependency.id, soft: dependency.soft ?? false, line: 0 })),
    ],
  });

const listHardDependencies = (task: Schedulable): string[] => listHardDependencyIds(toTask(task));

function checkIds(tasks: readonly Schedulable[]): void {
  const ids = new Set<string>();
  for (const { id } of tasks) {
    if (ids.has(id)) throw new InputError(`${id} is a duplicate ID.`);
    ids.add(id);
  }
  for (const task of tasks) {
    const unknown = task.state === "done" ? undefined : listHardDependencies(task).find((id) => !ids.has(id));
    if (unknown !== undefined) throw new InputError(`${task.id} depends on ${unknown}, which does not exist.`);
  }
}

function checkCycles(vertices: readonly Vertex[]): void {
  const byId = new Map(vertices.map((vertex) => [vertex.id, vertex]));
  for (const [start = "", ...rest] of findStronglyConnectedComponents(vertices)) {
    if (rest.length === 0 && !byId.get(start)?.dependsOn.includes(start)) continue;
    throw new InputError(`Dependency cycle: ${findCycle(start, byId)?.join(" → ")}.`);
  }
}
