import { join, posix } from "node:path";
import { loadBacklog, type SourceChoice } from "../../project/backlog.js";
import type { Project } from "../../project/project.js";
import { InputError } from "../../support/errors.js";
import { readText } from "../../support/files.js";
import { createIdGenerator } from "../../tasks/create.js";
import { splitId } from "../../tasks/id.js";
import type { Task } from "../../tasks/task.js";
import { readTaskDefinition } from "../dev/brief.js";
import { selectTask } from "../dev/select.js";
import { readTaskOwners } from "../dev/task-owners.js";
import { runFileTransaction, writeFile } from "../file-transaction.js";
import type { PlannerScopeFunction } from "../planner.js";
import { convertToClosingTask } from "./closing-task.js";
import type { PlannedTask } from "./schema.js";
import { listTerminalKeys, requestSubtasks } from "./split.js";
import { insertSubtasks } from "./subtasks.js";
import { addTaskFolder, replaceKeysWithIds } from "./task-folders.js";

export interface ExpandOptions extends SourceChoice {
  id: string;
  numTasks?: number;
  dryRun?: boolean;
}

export interface TaskExpansion {
  task: Task;
  parts: PlannedTask[];
  notes: string[];
  /** True if the parts are Task Master subtasks, false if they are task folders. */
  usesSubtasks: boolean;
}

/** Asks the planner to split the task `args.id`, and writes the parts unless `args.dryRun` is set. */
export async function expandTask(
  project: Project,
  args: ExpandOptions,
  withPlanner: PlannerScopeFunction,
  say: (text: string) => void,
): Promise<TaskExpansion> {
  const { root } = project.repo;
  const selected = await loadSplittableTask(project, args);
  say(`Splitting ${selected.task.id}…`);
  const material = { task: readTaskDefinition(root, selected.task) };
  const { tasks: planned, notes } = await withPlanner((ask) => requestSubtasks(ask, material, args.numTasks));
  // The backlog may have changed during the planner call.
  const { task, tasks, write } = await loadSplittableTask(project, { ...args, id: selected.task.id });
  const parts = args.dryRun ? planned : write(root, task, planned, tasks);
  return { task, parts, notes, usesSubtasks: write === addSubtasks };
}

type PartWriter = (root: string, task: Task, parts: PlannedTask[], backlog: Task[]) => PlannedTask[];

async function loadSplittableTask(
  project: Project,
  args: ExpandOptions,
): Promise<{ task: Task; tasks: Task[]; write: PartWriter }> {
  const { source, tasks } = await loadBacklog(project, args);
  const write = { folders: addTaskFolders, taskmaster: addSubtasks }[source.name];
  if (!write) {
    const remedy = source.read ? "Convert them with: orch import" : "Split the ticket in the tracker.";
    throw new InputError(`Tasks from ${source.name} cannot be split in place. ${remedy}`);
  }
  const task = selectTask(tasks, args.id);
  const finalState = task.state === "done" ? "is done" : task.archived ? "is archived" : undefined;
  const blockedReason = finalState ?? (await readTaskOwners(project.repo, tasks)).owners.get(task.id);
  if (blockedReason) throw new InputError(`${task.id} ${blockedReason}, so it is not split.`);
  return { task, tasks, write };
}

const addTaskFolders: PartWriter = (root, task, planned, tasks) => {
  const area = { name: task.area ?? "", path: posix.dirname(task.dir) };
  const nextId = createIdGenerator({ root, area, tasks, prefix: splitId(task.id).prefix });
  const ids = new Map(planned.map(({ key }) => [key, nextId()]));
  const inherited = task.dependencies.filter(({ soft }) => !soft).map(({ id }) => id);
  const parts = planned
    .map((part) => replaceKeysWithIds(part, ids))
    .map((part) => (part.dependsOn.length > 0 ? part : { ...part, dependsOn: inherited }));
  const { reviewLevel, exclusive, model, runsOn } = task;
  runFileTransaction(root, (changes) => {
    for (const part of parts)
      addTaskFolder(
        { root, changes, requirements: [], settings: { reviewLevel, exclusive, model, runsOn } },
        part,
        area.path,
      );
    changes.write(task.file, convertToClosingTask(readTaskDefinition(root, task), listTerminalKeys(parts)));
  });
  return parts;
};

const addSubtasks: PartWriter = (root, task, planned) => {
  const { text, ids } = insertSubtasks(readText(join(root, task.file)) ?? "", task, planned);
  writeFile(root, task.file, text);
  return planned.map((part) => replaceKeysWithIds(part, ids));
};
