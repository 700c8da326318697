import { createSuggester } from "../plan/suggest.js";
import type { Project } from "../project/project.js";
import { InputError, isError } from "../support/errors.js";
import type { TaskArea } from "../tasks/scan.js";
import type { Backlog } from "../tasks/source.js";
import type { Task } from "../tasks/task.js";
import { readNotes } from "./notes.js";

/** The task with this ID, or the one that `orch add` made under this name. Letter case does not matter. */
export function findTask({ repo }: Project, tasks: readonly Task[], name: string): Task | undefined {
  const matchesName = (other: string | undefined): boolean => other?.toLowerCase() === name.toLowerCase();
  const added = readNotes(repo.store).findLast((note) => note.type === "added" && matchesName(note.name));
  return tasks.find(({ id }) => matchesName(id)) ?? tasks.find(({ id }) => added?.type === "added" && id === added.id);
}

export function requireTask(project: Project, { tasks, problems }: Backlog, name: string): Task {
  const task = findTask(project, tasks, name);
  if (task) return task;
  if (tasks.length === 0 && problems.some(isError)) throw new InputError(problems.filter(isError));
  const suggestion = createSuggester(() => tasks.map(({ id }) => id))(name);
  throw new InputError(`There is no task "${name}". ${suggestion}orch list shows the tasks.`);
}

export function requireArea({ config: { areas } }: Project, name: string | undefined): TaskArea {
  const area = areas.find((each) => name === undefined || [each.name, each.path].includes(name));
  if (area) return area;
  throw new InputError(
    `There is no area "${name ?? ""}". The areas are: ${areas.map((each) => each.name).join(", ")}.`,
  );
}
