import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Batch, isActive } from "../journal/state.js";
import type { Project } from "../project/project.js";
import { completeInPlace } from "../sources/in-place.js";
import type { Source } from "../sources/index.js";
import { InputError } from "../support/errors.js";
import { formatDoneMarker } from "../tasks/create.js";
import type { Task } from "../tasks/task.js";
import { addNote, DAILY_STATUSES, type DailyStatus } from "./notes.js";

const SYNONYMS = new Map<string, DailyStatus>([
  ["waiting", "pending"],
  ["in-progress", "running"],
  ["done", "completed"],
]);

export interface StatusUpdate {
  task: Task;
  status: DailyStatus;
  notes?: string;
}

/** Sets the status in `source` and records a note. `landed` has the IDs that `batch` landed but did not integrate. */
export async function updateTaskStatus(
  { repo: { root, store } }: Project,
  source: Source,
  { task, status, notes }: StatusUpdate,
  { batch, landed }: { batch?: Batch; landed: ReadonlySet<string> },
): Promise<void> {
  if (batch) assertNotOwnedByBatch(batch, task, landed);
  if (status === "completed") await completeTask(root, source, task);
  else reopenTask(root, task, status);
  addNote(store, { type: "status", id: task.id, status, text: notes });
}

export function parseStatus(name: string): DailyStatus {
  const word = name.toLowerCase().replace("_", "-");
  const status = DAILY_STATUSES.find((each) => each === word) ?? SYNONYMS.get(word);
  if (!status) throw new InputError(`"${name}" is not a status. Use one of: ${DAILY_STATUSES.join(", ")}.`);
  return status;
}

function assertNotOwnedByBatch(batch: Batch, { id }: Task, landed: ReadonlySet<string>): void {
  const record = batch.tasks[id];
  if (record && (isActive(record) || (record.state === "waiting" && batch.state === "running"))) {
    throw new InputError(`${id} is in the running batch, which sets its status. To take it out: orch skip ${id}`);
  }
  if (landed.has(id)) {
    throw new InputError(`${id} is done, and has landed on ${batch.branch}. To get it: orch integrate`);
  }
}

async function completeTask(root: string, source: Source, task: Task): Promise<void> {
  if (task.state === "done") return;
  if (source.completion) return completeInPlace(root, source, task);
  if (task.prompt) throw new InputError(`${task.id} is kept in ${source.name}. Close it there: ${task.file}`);
  writeFileSync(join(root, task.dir, ".DONE"), formatDoneMarker(task.id, new Date()));
}

/** Only `pending` removes the .DONE and .BLOCKED markers, so that a mistyped status cannot. */
function reopenTask(root: string, task: Task, status: DailyStatus): void {
  if (task.state === "open") return;
  const stateText = `${task.id} is ${task.archived ? "archived" : task.state}.`;
  if (task.prompt || task.archived) throw new InputError(`${stateText} To change that, see ${task.file}:${task.line}.`);
  if (status !== "pending") throw new InputError(`${stateText} To reopen it: orch update ${task.id} pending`);
  for (const marker of [".DONE", ".BLOCKED"]) rmSync(join(root, task.dir, marker), { force: true });
}
