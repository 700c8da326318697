import {
  type BacklogState,
  type BacklogStateArgs,
  formatEmptyBacklog,
  readBacklogState,
} from "../../batch/backlog-state.js";
import type { TaskState } from "../../journal/events.js";
import { checkGraph, groupTasksById, isOpen } from "../../plan/check.js";
import { listHardDependencyIds, listSoftDependencyIds } from "../../plan/graph.js";
import { formatProblem, isError, type Problem } from "../../support/errors.js";
import { formatColumns, formatCount, formatList, toSingleLine, truncateToWidth } from "../../support/text.js";
import type { Priority, ReviewLevel, Size, Task } from "../../tasks/task.js";
import type { Handler } from "../command.js";

export interface ListedTask {
  id: string;
  title: string;
  size: Size;
  priority: Priority;
  reviewLevel: ReviewLevel;
  area?: string;
  file: string;
  archived: boolean;
  state: TaskState;
  reason: string | null;
  dependsOn: string[];
  /** Soft dependencies. */
  after: string[];
  steps: { number: string; name: string }[];
}

export interface TaskListing {
  source: string;
  tasks: ListedTask[];
  /** Errors only. */
  problems: Problem[];
  warnings: Problem[];
}

export const handleListCommand: Handler<BacklogStateArgs, TaskListing> = async (args, context) => {
  const backlog = await readBacklogState({ ...args, showOnly: true }, context);
  const selected = backlog.selected();
  const tasks = selected.map((task) => createListedTask(task, backlog));
  const ids = new Set(tasks.map(({ id }) => id));
  const all = [
    ...backlog.problems.filter(({ task }) => !task || !args.targets?.length || ids.has(task)),
    ...checkGraph(selected.filter(isOpen), groupTasksById(backlog.tasks)),
  ];
  const data = {
    source: backlog.source,
    tasks,
    problems: all.filter(isError),
    warnings: all.filter((problem) => !isError(problem)),
  };
  // An error that belongs to no task may have prevented tasks from loading.
  const incomplete = data.problems.some(({ task }) => !task);
  const table = tasks.length > 0 ? formatTaskTable(tasks) : incomplete ? "" : formatEmptyBacklog(backlog);
  return { data, text: [table, formatProblems(data)].filter(Boolean).join("\n\n"), exitCode: incomplete ? 2 : 0 };
};

function createListedTask(task: Task, backlog: BacklogState): ListedTask {
  const { id, title, size, priority, reviewLevel, area, file, archived } = task;
  const steps = task.steps.map(({ number, name }) => ({ number, name }));
  const details = { size, priority, reviewLevel, area, file, archived, steps };
  return {
    id,
    title,
    ...getTaskState(task, backlog),
    dependsOn: listHardDependencyIds(task),
    after: listSoftDependencyIds(task),
    ...details,
  };
}

function getTaskState(task: Task, { batch, landed, orchBranch }: BacklogState): Pick<ListedTask, "state" | "reason"> {
  if (landed.has(task.id)) return { state: "done", reason: `on ${orchBranch}, not integrated` };
  if (task.state !== "open") return { state: task.state, reason: task.reason ?? null };
  const record = batch && Object.hasOwn(batch.tasks, task.id) ? batch.tasks[task.id] : undefined;
  // Done in the journal, but on neither branch: the work was discarded, or the task was reopened.
  if (!record || record.state === "done") return { state: "waiting", reason: task.reason ?? null };
  return { state: record.state, reason: record.reason };
}

function formatTaskTable(tasks: readonly ListedTask[]): string {
  const done = new Set(tasks.filter(({ state }) => state === "done").map(({ id }) => id));
  const formatNote = ({ state, reason, dependsOn }: ListedTask): string => {
    const needs = state === "waiting" ? dependsOn.filter((id) => !done.has(id)) : [];
    return needs.length > 0 ? `needs ${formatList(needs, 3)}` : truncateToWidth(toSingleLine(reason ?? ""), 80);
  };
  const rows = tasks.map((task) => [
    task.id,
    task.state,
    task.size,
    truncateToWidth(toSingleLine(task.title), 56),
    formatNote(task),
  ]);
  const stateCounts = [...new Set(tasks.map(({ state }) => state))].map(
    (state) => `${tasks.filter((task) => task.state === state).length} ${state}`,
  );
  return `${formatColumns(rows)}\n\n${formatCount(tasks.length, "task")}: ${stateCounts.join(", ")}.`;
}

function formatProblems({ problems, warnings }: TaskListing): string {
  const shown = [...problems, ...warnings.filter(({ task }) => !task)];
  const more = problems.length + warnings.length - shown.length;
  return [
    ...shown.map(formatProblem),
    ...(more > 0 ? [`orch lint has ${formatCount(more, "warning")} about tasks.`] : []),
  ].join("\n");
}
