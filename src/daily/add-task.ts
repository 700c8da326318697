import type { SourceChoice } from "../project/backlog.js";
import type { Project } from "../project/project.js";
import type { TaskDraft } from "../sources/draft.js";
import type { OpenBacklog } from "../sources/index.js";
import { isSafeId } from "../sources/item.js";
import { InputError, isError } from "../support/errors.js";
import { toSingleLine } from "../support/text.js";
import { addTaskFolder } from "./add-task-folder.js";
import { computeComplexity, type Duration } from "./complexity.js";
import { findTask, requireArea, requireTask } from "./find-task.js";
import { addNote } from "./notes.js";
import { loadDailyBacklog } from "./source-choice.js";

export interface AddTaskOptions extends SourceChoice {
  id: string;
  title: string;
  description?: string;
  time?: Duration;
  dependsOn?: string | string[];
  complexity?: number;
  tools?: number;
  decisions?: number;
  area?: string;
}

export interface AddedTask extends Pick<TaskDraft, "dependsOn" | "complexity"> {
  id: string;
  url?: string;
  /** The name of the source, if it assigned an ID other than the requested one. */
  renamedBy?: string;
}

/** Creates the task in the daily backlog's source. `args` must have passed `validateAddOptions`. */
export async function addTask(project: Project, args: AddTaskOptions): Promise<AddedTask> {
  const backlog = await loadDailyBacklog(project, args);
  // A source with `create` creates a missing file and rejects an invalid one itself.
  const errors = (backlog.source.create ? project : backlog).problems.filter((each) => isError(each) && !each.task);
  if (errors.length > 0) throw new InputError(errors);
  const draft = createDraft(args, project, backlog);
  const { id, url } = backlog.source.create
    ? ((await backlog.source.create([draft]))[0] ?? { id: args.id })
    : addTaskFolder(project.repo.root, requireArea(project, args.area), draft, args.time);
  const isRenamed = id.toLowerCase() !== args.id.toLowerCase();
  addNote(project.repo.store, { type: "added", id, name: isRenamed ? args.id : undefined });
  const renamedBy = isRenamed ? backlog.source.name : undefined;
  return { id, url, renamedBy, dependsOn: draft.dependsOn, complexity: draft.complexity };
}

export function validateAddOptions({ id, title, complexity = 1, tools = 0, decisions = 0 }: AddTaskOptions): void {
  if (!isSafeId(id) || /^(?:all|archive|none)$/i.test(id)) {
    throw new InputError(`"${id}" cannot be an ID. Use letters, digits and dashes, as in cache-prices or WEB-012.`);
  }
  if (!toSingleLine(title)) throw new InputError("The title is empty. Say what is to be done.");
  if (!(complexity >= 1 && complexity <= 10)) throw new InputError("--complexity is a number from 1 to 10.");
  if (!(tools >= 0 && decisions >= 0)) throw new InputError("--tools and --decisions cannot be below 0.");
}

function createDraft(args: AddTaskOptions, project: Project, backlog: OpenBacklog): TaskDraft {
  const existing = findTask(project, backlog.tasks, args.id);
  if (existing) throw new InputError(`${args.id} is taken by "${existing.title}" (${existing.file}). Pick another ID.`);
  const dependencyNames = [args.dependsOn ?? []].flat().flatMap((list) => list.match(/[^\s,]+/g) ?? []);
  return {
    key: args.id,
    title: toSingleLine(args.title),
    description: args.description || args.title,
    criteria: [],
    priority: "medium",
    complexity: computeComplexity({ ...args, toolCalls: args.tools }),
    dependsOn: [...new Set(dependencyNames.map((name) => requireTask(project, backlog, name).id))],
  };
}
