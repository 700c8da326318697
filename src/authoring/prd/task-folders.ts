import { posix } from "node:path";
import { truncateText } from "../../support/text.js";
import { formatTaskFolderName, writeTaskFolder } from "../../tasks/create.js";
import { createTask, renderPrompt } from "../../tasks/render.js";
import { renderInitialStatus } from "../../tasks/status-template.js";
import type { Task } from "../../tasks/task.js";
import type { FileTransaction } from "../file-transaction.js";
import { computeDigest } from "../files.js";
import type { RecordedTask } from "./record.js";
import type { PlannedTask, Requirement } from "./schema.js";

/**
 * Builds the task and its PROMPT.md, with `key` as the ID. Fields are allowlisted, so a model cannot set an agent or a
 * path.
 */
export function buildTask(
  planned: PlannedTask,
  requirements: readonly Requirement[],
  overrides: Partial<Task> = {},
): { task: Task; prompt: string } {
  const { key: id, title, size, priority, complexity, fileScope, criteria } = planned;
  const steps = planned.steps.length > 0 ? planned.steps : [title];
  const task = createTask({
    ...overrides,
    ...{ id, title, size, priority, complexity, fileScope, criteria },
    dependencies: planned.dependsOn.map((dependency) => ({ id: dependency, soft: false, line: 1 })),
    steps: steps.map((step, index) => ({
      number: String(index + 1),
      name: truncateText(step, 80),
      items: [step],
      scripts: [],
    })),
  });
  const sections = { Phase: planned.phase, Requirements: formatRequirements(planned, requirements) };
  return { task, prompt: renderPrompt(task, { mission: planned.description, sections }) };
}

/** A worker may not have the document, so its task quotes the requirements that it covers. */
export const formatRequirements = (task: PlannedTask, requirements: readonly Requirement[]): string =>
  requirements
    .filter(({ id }) => task.covers.includes(id))
    .map(({ id, text }) => `- ${id}: ${text}`)
    .join("\n");

/** Replaces the task's key and its dependencies' keys with their IDs from `ids`. */
export const replaceKeysWithIds = (task: PlannedTask, ids: ReadonlyMap<string, string>): PlannedTask => ({
  ...task,
  key: ids.get(task.key) ?? task.key,
  dependsOn: task.dependsOn.map((dependency) => ids.get(dependency) ?? dependency),
});

export interface TaskFolderContext {
  root: string;
  changes: FileTransaction;
  requirements: readonly Requirement[];
  /** Settings that are inherited from the task that was split. */
  settings?: Partial<Task>;
}

export function addTaskFolder(
  { root, changes, requirements, settings }: TaskFolderContext,
  planned: PlannedTask,
  area: string,
): RecordedTask {
  const dir = posix.join(area, formatTaskFolderName(planned.key, planned.title));
  const { task, prompt } = buildTask(planned, requirements, { ...settings, dir });
  changes.trackPath(task.dir);
  changes.trackPath(posix.join(area, "CONTEXT.md"));
  writeTaskFolder(root, task, prompt);
  return { task: planned, written: computeDigest(prompt) };
}

export function rewriteTaskFolder(
  { changes, requirements }: TaskFolderContext,
  planned: PlannedTask,
  dir: string,
): RecordedTask {
  const { task, prompt } = buildTask(planned, requirements, { dir });
  changes.write(`${dir}/PROMPT.md`, prompt);
  changes.write(`${dir}/STATUS.md`, renderInitialStatus(task));
  return { task: planned, written: computeDigest(prompt) };
}
