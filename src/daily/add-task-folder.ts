import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import type { CreatedTasks, TaskDraft } from "../sources/draft.js";
import { InputError, isError } from "../support/errors.js";
import { formatTaskFolderName, writeTaskFolder } from "../tasks/create.js";
import { parseLeadingId } from "../tasks/id.js";
import { parsePrompt } from "../tasks/prompt.js";
import { createTask, renderPrompt } from "../tasks/render.js";
import type { TaskArea } from "../tasks/scan.js";
import { DURATIONS, type Duration } from "./complexity.js";

/** Makes a task folder whose ID is the draft's key. */
export function addTaskFolder(root: string, area: TaskArea, draft: TaskDraft, time: Duration = "medium"): CreatedTasks {
  const { key, title, complexity } = draft;
  const isNumbered = parseLeadingId(key) === key.toUpperCase();
  const id = isNumbered ? key.toUpperCase() : key;
  const task = createTask({
    id,
    title,
    complexity,
    dir: posix.join(area.path, isNumbered ? formatTaskFolderName(id, title) : id),
    size: DURATIONS[time].size,
    dependencies: draft.dependsOn.map((dependency) => ({ id: dependency, soft: false, line: 1 })),
    steps: [{ number: "1", name: title, items: [title], scripts: [] }],
  });
  const prompt = renderPrompt(task, { mission: draft.description });
  const parsed = parsePrompt(prompt, task);
  if (parsed.problems.some(isError)) throw new InputError(parsed.problems);
  if (parsed.task.id !== id) {
    throw new InputError(`A folder named ${id} would be read as task ${parsed.task.id}. Use that ID, or another name.`);
  }
  if (existsSync(join(root, task.dir))) throw new InputError(`${task.dir} exists already. Pick another ID.`);
  writeTaskFolder(root, task, prompt);
  return { key, id, url: task.file };
}
