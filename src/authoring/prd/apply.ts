import type { CreatedTasks, TaskDraft } from "../../sources/draft.js";
import type { Task } from "../../tasks/task.js";
import { createArchiveMove } from "../archive.js";
import { type FileTransaction, runFileTransaction } from "../file-transaction.js";
import { computeDigest } from "../files.js";
import type { Proposal } from "./create-proposal.js";
import type { TaskDestination } from "./destination.js";
import type { PlanDocument } from "./document.js";
import type { PlanHistory } from "./history.js";
import { findOverviewFile, renderOverview } from "./overview.js";
import { type RecordedTask, readRecords } from "./record.js";
import type { PlannedTask, Requirement } from "./schema.js";
import { addTaskFolder, formatRequirements, replaceKeysWithIds, rewriteTaskFolder } from "./task-folders.js";

export interface AppliedProposal {
  /** With IDs in place of keys. */
  proposal: Proposal;
  created: CreatedTasks[];
  overview: string;
}

export async function applyProposal(
  destination: TaskDestination,
  history: PlanHistory,
  { proposal: planned, document }: { proposal: Proposal; document: PlanDocument },
): Promise<AppliedProposal> {
  const { root } = destination.project.repo;
  // Throws for a corrupt record of another plan, before any ticket is created in a tracker.
  readRecords(root);
  const open = new Set(destination.tasks.map(({ id }) => id));
  const closed = history.earlier.map(({ task }) => task.key).filter((id) => !open.has(id));
  const created =
    planned.add.length > 0
      ? await destination.create(planned.add.map((task) => createDraft(task, planned.requirements, closed)))
      : [];
  const ids = new Map(created.map(({ key, id }) => [key, id]));
  const proposal = {
    ...planned,
    add: planned.add.map((task) => replaceKeysWithIds(task, ids)),
    change: planned.change.map(({ before, after }) => ({ before, after: replaceKeysWithIds(after, ids) })),
  };
  return runFileTransaction(root, (changes) => {
    const written = destination.area
      ? writeTaskFolders(destination, destination.area, proposal, changes)
      : proposal.add.map((task, index) => ({ task, url: created[index]?.url }));
    const tasks = new Map([...(history.record?.tasks ?? []), ...written].map((entry) => [entry.task.key, entry]));
    for (const { key } of proposal.remove) tasks.delete(key);
    const { title, requirements } = proposal;
    const record = {
      document: document.name,
      digest: computeDigest(document.text),
      title,
      requirements,
      tasks: [...tasks.values()],
    };
    changes.write(history.file, `${JSON.stringify(record, null, 2)}\n`);
    const overview = findOverviewFile(root, destination.area);
    changes.write(overview, renderOverview(readRecords(root)));
    return { proposal, created, overview };
  });
}

export function createDraft(
  task: PlannedTask,
  requirements: readonly Requirement[],
  closed: readonly string[] = [],
): TaskDraft {
  const { key, title, criteria, steps, priority, complexity } = task;
  const files = task.fileScope.length > 0 && `Files: ${task.fileScope.join(", ")}`;
  const description = [task.description, formatRequirements(task, requirements), files].filter(Boolean).join("\n\n");
  return {
    key,
    title,
    description,
    criteria,
    steps,
    priority,
    complexity,
    dependsOn: task.dependsOn.filter((id) => !closed.includes(id)),
  };
}

/** Removed tasks are moved to the archive, which preserves their files and excludes them from runs. */
function writeTaskFolders(
  { project, tasks }: TaskDestination,
  area: string,
  proposal: Proposal,
  changes: FileTransaction,
): RecordedTask[] {
  const { root } = project.repo;
  const folderContext = { root, changes, requirements: proposal.requirements };
  const findExisting = ({ key }: PlannedTask): Task[] => tasks.filter(({ id }) => id === key);
  const added = proposal.add.map((task) => addTaskFolder(folderContext, task, area));
  const changed = proposal.change.flatMap(({ after }) =>
    findExisting(after).map(({ dir }) => rewriteTaskFolder(folderContext, after, dir)),
  );
  for (const { from, to } of proposal.remove.flatMap(findExisting).map((task) => createArchiveMove(root, task)))
    changes.move(from, to);
  return [...added, ...changed];
}
