import { type BacklogStateArgs, formatEmptyBacklog, readBacklogState } from "../../batch/backlog-state.js";
import { listHardDependencyIds, listSoftDependencyIds } from "../../plan/graph.js";
import { listPlanProblems } from "../../plan/plan.js";
import { formatProblem, InputError, isError, type Problem } from "../../support/errors.js";
import { formatColumns, toSingleLine } from "../../support/text.js";
import type { Task } from "../../tasks/task.js";
import type { Handler } from "../command.js";

export interface TaskDependencies {
  id: string;
  title: string;
  done: boolean;
  dependsOn: string[];
  after: string[];
  neededBy: string[];
  /** With --task: the transitive dependencies and dependents. */
  upstream?: string[];
  downstream?: string[];
}

type Graph = ReadonlyMap<string, TaskDependencies>;

export const handleDepsCommand: Handler<
  BacklogStateArgs & { task?: string },
  { tasks: TaskDependencies[]; problems: Problem[] }
> = async (args, context) => {
  const backlog = await readBacklogState(args, context);
  const graph = buildGraph(backlog.tasks);
  const selected = backlog.selected().flatMap(({ id }) => graph.get(id) ?? []);
  const tasks = args.task === undefined ? selected : [getTransitiveDependencies(args.task, graph)];
  const problems = listPlanProblems(
    backlog.plan(args.task ? { targets: tasks.map(({ id }) => id), withDeps: true } : {}),
    backlog.problems,
  );
  const body = tasks.map((task) => formatDependencies(task, graph)).join("\n") || formatEmptyBacklog(backlog);
  const text = [body, problems.map(formatProblem).join("\n")].filter(Boolean).join("\n\n");
  return { data: { tasks, problems }, text, exitCode: problems.some(isError) ? 2 : 0 };
};

function buildGraph(tasks: readonly Task[]): Graph {
  const dependents = new Map<string, string[]>();
  for (const task of tasks) for (const id of listHardDependencyIds(task)) dependents.getOrInsert(id, []).push(task.id);
  const getDependencies = (task: Task): TaskDependencies => {
    const { id, title, state } = task;
    return {
      id,
      title,
      done: state === "done",
      dependsOn: listHardDependencyIds(task),
      after: listSoftDependencyIds(task),
      neededBy: dependents.get(id) ?? [],
    };
  };
  return new Map(tasks.map((task) => [task.id, getDependencies(task)]));
}

function getTransitiveDependencies(id: string, graph: Graph): TaskDependencies {
  const task =
    graph.get(id) ?? [...graph.values()].find((candidate) => candidate.id.toLowerCase() === id.toLowerCase());
  if (!task) throw new InputError(`There is no task "${id}". orch list shows the tasks.`);
  const listReachable = (direction: "dependsOn" | "neededBy"): string[] => {
    const ids = new Set(task[direction]);
    for (const reached of ids) for (const next of graph.get(reached)?.[direction] ?? []) ids.add(next);
    return [...ids];
  };
  return { ...task, upstream: listReachable("dependsOn"), downstream: listReachable("neededBy") };
}

function formatDependencies(task: TaskDependencies, graph: Graph): string {
  const formatId = (id: string): string => (graph.get(id)?.done ? `${id} (done)` : id);
  const rows = Object.entries({
    needs: task.dependsOn,
    "and through those": task.upstream?.slice(task.dependsOn.length) ?? [],
    "comes after": task.after,
    "needed by": task.neededBy,
    "and so by": task.downstream?.slice(task.neededBy.length) ?? [],
  }).flatMap(([label, ids]) => (ids.length > 0 ? [["", label, ids.map(formatId).join(", ")]] : []));
  return [`${formatId(task.id)}  ${toSingleLine(task.title)}`, formatColumns(rows)].filter(Boolean).join("\n");
}
