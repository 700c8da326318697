import type { TaskState } from "../journal/events.js";
import { listTasks } from "../journal/state.js";
import { listHardDependencyIds } from "../plan/graph.js";
import type { Task } from "../tasks/task.js";
import { computeComplexity } from "./complexity.js";
import type { BatchRun } from "./history.js";
import type { DailyLogEntry, DailyStatus } from "./notes.js";
import { groupIntoBatches } from "./schedule.js";

/** The inputs for one day's page. `notes` and `runs` exclude events after that day. */
export interface DayData {
  /** The timestamp of the day's local midnight. */
  start: number;
  tasks: readonly Task[];
  notes: readonly DailyLogEntry[];
  runs: readonly BatchRun[];
}

export interface DailyRow {
  id: string;
  title: string;
  complexity: number;
  dependsOn: string[];
  status: DailyStatus | "blocked";
  /** Counted from 1. */
  batch: number;
  /** It was on an earlier day's list. */
  carried: boolean;
}

interface StatusChange {
  status: DailyRow["status"] | "skipped";
  at: number;
}

const STATUS_BY_STATE: Record<TaskState | "open", StatusChange["status"]> = {
  open: "pending",
  waiting: "pending",
  running: "running",
  landing: "running",
  done: "completed",
  blocked: "blocked",
  failed: "failed",
  skipped: "skipped",
};

/** Builds the rows for the unfinished tasks and those completed that day, in batch order. */
export function buildRows(dayData: DayData): DailyRow[] {
  const changes = getLatestChanges(dayData);
  const earlier = getListedIds(dayData.notes.filter(({ at }) => at < dayData.start));
  const shown = dayData.tasks.flatMap((task) => {
    const status = getRowStatus(task, changes.get(task.id), dayData.start);
    return status ? { ...task, status } : [];
  });
  return groupIntoBatches(shown).flatMap((batch, index) =>
    batch.map((task) => ({
      id: task.id,
      title: task.title,
      complexity: computeComplexity(task),
      dependsOn: listHardDependencyIds(task),
      status: task.status,
      batch: index + 1,
      carried: earlier.has(task.id),
    })),
  );
}

export const getListedIds = (notes: readonly DailyLogEntry[]): Set<string> =>
  new Set(notes.flatMap((note) => (note.type === "listed" ? note.ids : [])));

/** Undefined for a task that is not on the day's list. */
function getRowStatus(task: Task, change: StatusChange | undefined, start: number): DailyRow["status"] | undefined {
  const own = STATUS_BY_STATE[task.state];
  if (change?.status === "completed" && change.at >= start) return "completed";
  if (task.archived || own === "completed" || own === "skipped") return undefined;
  // A task is still pending if a batch skipped it, or if the branch that it landed on was discarded.
  return own === "blocked" || !change || change.status === "skipped" || change.status === "completed"
    ? own
    : change.status;
}

/** Returns each task's latest status change. A manual status expires at the end of its day. */
function getLatestChanges({ start, notes, runs }: DayData): Map<string, StatusChange> {
  const fromRuns = runs.flatMap(({ batch, entries }) => {
    const times = new Map(entries.flatMap((entry) => ("id" in entry ? [[entry.id, entry.at] as const] : [])));
    const own = listTasks(batch).filter(({ verify }) => verify?.result !== "earlier");
    return own.map(({ id, state }) => ({
      id,
      status: STATUS_BY_STATE[state],
      at: times.get(id) ?? batch.startedAt,
    }));
  });
  const fromNotes = notes.flatMap((note) =>
    note.type === "status" ? { id: note.id, status: note.at < start ? "pending" : note.status, at: note.at } : [],
  );
  return new Map([...fromRuns, ...fromNotes].sort((a, b) => a.at - b.at).map((change) => [change.id, change]));
}
