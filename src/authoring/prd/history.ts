import { join } from "node:path";
import { readText } from "../../support/files.js";
import { readStatus } from "../../tasks/status.js";
import type { Task } from "../../tasks/task.js";
import { readTaskOwners } from "../dev/task-owners.js";
import { computeDigest } from "../files.js";
import type { PlanningRequest } from "./create-proposal.js";
import type { TaskDestination } from "./destination.js";
import type { PlanDocument } from "./document.js";
import { getRecordFile, type PlanRecord, type RecordedTask, readRecord } from "./record.js";
import type { PreviousTask } from "./revise.js";

/** The tasks that earlier runs created from a document, and their current state. */
export interface PlanHistory {
  file: string;
  /** Without the tasks that have since been deleted. */
  record?: PlanRecord;
  earlier: PreviousTask[];
  backlog: PlanningRequest["backlog"];
  upToDate: boolean;
  /** A digest of `earlier`. A proposal is valid only while this is unchanged. */
  state: string;
}

export async function readPlanHistory(destination: TaskDestination, document: PlanDocument): Promise<PlanHistory> {
  const { project, tasks } = destination;
  const file = getRecordFile(document.name, destination.name);
  const stored = readRecord(project.repo.root, file);
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const { owners, landed } = await readTaskOwners(project.repo, tasks);
  // Trackers list only open tickets, so one that is missing has been closed.
  const present = stored?.tasks.filter(({ task, url }) => url || byId.has(task.key)) ?? [];
  const earlier = present.map((recorded): PreviousTask => {
    const task = byId.get(recorded.task.key);
    const done = !task || task.state === "done" || landed.has(task.id);
    return {
      task: recorded.task,
      done,
      frozen: done ? "is done" : (owners.get(task.id) ?? getFrozenReason(destination, task, recorded)),
    };
  });
  const closed = earlier.filter(({ task }) => !byId.has(task.key));
  const backlog = [
    ...tasks
      .filter(({ archived, state }) => !archived || state === "done")
      .map(({ id, title, state, dependencies }) => ({
        id,
        title,
        done: state === "done",
        dependsOn: dependencies.map((dependency) => dependency.id),
      })),
    ...closed.map(({ task }) => ({ id: task.key, title: task.title, done: true, dependsOn: [] })),
  ];
  const areAllDeleted = stored && stored.tasks.length > 0 && present.length === 0;
  return {
    file,
    record: stored && !areAllDeleted ? { ...stored, tasks: present } : undefined,
    earlier,
    backlog,
    upToDate: stored?.digest === computeDigest(document.text) && present.length === stored.tasks.length,
    state: computeDigest(JSON.stringify(earlier)),
  };
}

function getFrozenReason(
  { project, source }: TaskDestination,
  task: Task,
  { written }: RecordedTask,
): string | undefined {
  if (!written) return `is kept in ${source.name}, where only you can edit it`;
  if (task.state !== "open") return `is ${task.archived ? "archived" : task.state}`;
  const readTaskFile = (name: string): string => readText(join(project.repo.root, task.dir, name)) ?? "";
  if (computeDigest(readTaskFile("PROMPT.md")) !== written) return "was edited by hand";
  return readStatus(readTaskFile("STATUS.md")).steps.some((step) => step.ticked > 0) ? "has been started" : undefined;
}
