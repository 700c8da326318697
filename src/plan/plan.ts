import { isError, type Problem } from "../support/errors.js";
import type { Task } from "../tasks/task.js";
import { checkGraph, groupTasksById, isOpen, type TasksById } from "./check.js";
import { estimateDuration, type LearnedEstimates } from "./estimate.js";
import { buildOrderGraph, listHardDependencyIds } from "./graph.js";
import { findHeldTasks, type HeldTask } from "./held-tasks.js";
import { preserveSoftOrder } from "./order.js";
import { type BaseDirectories, selectTargets } from "./select.js";
import { simulateDuration } from "./simulate.js";
import { computeWaves, findCriticalPath } from "./waves.js";

export interface PlanRequest extends BaseDirectories {
  targets: readonly string[];
  /** Also run the unfinished tasks that the targets need. */
  withDeps?: boolean;
  lanes: number;
  learned?: LearnedEstimates;
}

export interface Plan {
  /** The open tasks that can run. */
  tasks: Task[];
  held: HeldTask[];
  waves: string[][];
  criticalPath: string[];
  /** Milliseconds for the whole batch. */
  estimate: number;
  /** Problems in the targets and the graph. Any error prevents the batch from starting. */
  problems: Problem[];
}

export function createPlan(backlog: readonly Task[], request: PlanRequest): Plan {
  const byId = groupTasksById(backlog);
  const { selected, problems } = selectTargets(backlog, request.targets, request);
  if (request.withDeps) addDependencies(selected, byId);
  const requested = backlog.filter((task) => selected.has(task) && task.state !== "done" && !task.archived);
  const held = findHeldTasks(requested, byId);
  const tasks = preserveSoftOrder(
    requested.filter(({ id }) => !held.has(id)),
    backlog,
  );

  const estimate = (task: Task): number => estimateDuration(task, request.learned);
  const estimates = new Map(tasks.map((task) => [task.id, estimate(task)]));
  const order = buildOrderGraph(tasks);
  return {
    tasks,
    held: requested.flatMap(({ id }) => held.get(id) ?? []),
    waves: computeWaves(order),
    criticalPath: findCriticalPath(order, ({ id }) => estimates.get(id) ?? 0),
    estimate: simulateDuration(tasks, request.lanes, estimate),
    problems: [
      ...problems,
      ...checkArchivedTargets(selected, requested),
      ...checkGraph(requested.filter(isOpen), byId),
    ],
  };
}

/** Iterating a Set also visits the elements added during the iteration, so this is transitive. */
function addDependencies(selected: Set<Task>, byId: TasksById): void {
  for (const task of selected) {
    if (isOpen(task))
      for (const id of listHardDependencyIds(task))
        for (const dependency of byId.get(id) ?? []) selected.add(dependency);
  }
}

/** Reports an error if the only selected task is archived and unfinished. */
function checkArchivedTargets(selected: ReadonlySet<Task>, requested: readonly Task[]): Problem[] {
  const [task] = selected;
  if (!task || selected.size > 1 || requested.length > 0 || task.state === "done") return [];
  const message = `${task.id} cannot run, because it is ${task.reason ?? "archived but not done"}.`;
  return [{ file: task.file, line: task.line, message, remedy: "Bring it into the backlog first.", severity: "error" }];
}

/** Returns `plan.problems`, plus those of `loaded` that belong to no task or to a task that the plan would run. */
export function listPlanProblems(plan: Plan, loaded: readonly Problem[]): Problem[] {
  const toRun = new Set([...plan.tasks, ...plan.held.filter(({ state }) => state === "waiting")].map(({ id }) => id));
  return [...loaded.filter(({ task }) => task === undefined || toRun.has(task)), ...plan.problems];
}

/** Returns the errors that prevent the plan from starting. */
export const listBlockingProblems = (plan: Plan, loaded: readonly Problem[]): Problem[] =>
  listPlanProblems(plan, loaded).filter(isError);
