import { existsSync } from "node:fs";
import { join } from "node:path";
import { loadBacklog, type SourceChoice } from "../../project/backlog.js";
import type { Project } from "../../project/project.js";
import type { TaskCreator } from "../../sources/draft.js";
import type { Source } from "../../sources/index.js";
import { InputError } from "../../support/errors.js";
import { createIdGenerator } from "../../tasks/create.js";
import type { Task } from "../../tasks/task.js";
import { createSlug } from "../files.js";

/** The target for new tasks. For task folders, `create` only allocates IDs. */
export interface TaskDestination extends TaskCreator {
  project: Project;
  source: Source;
  tasks: Task[];
  /** A unique key for this destination. */
  name: string;
  /** The parent directory of new task folders. Undefined for other sources. */
  area?: string;
  /** The flags with which `orch run` selects the same source. */
  flags: string;
}

/** Opens the source that `orch run` reads, so that new tasks are added to the existing backlog. */
export async function openDestination(project: Project, choice: SourceChoice): Promise<TaskDestination> {
  const { source, tasks } = await loadBacklog(project, choice);
  const { root } = project.repo;
  const { tag } = choice;
  if (source.create) {
    const list = source.name === "taskmaster" ? (tag ?? tasks[0]?.area ?? "master") : (tag ?? "");
    const flags = `${choice.source ? ` --source ${source.name}` : ""}${tag ? ` --tag ${tag}` : ""}`;
    return { project, source, tasks, name: `${source.name} ${list}`, flags, create: source.create.bind(source) };
  }
  if (tag && !choice.source && tasks.length === 0 && existsSync(join(root, ".taskmaster"))) {
    return openDestination(project, { source: "taskmaster", tag });
  }
  const namedArea = project.config.areas.find(({ name }) => name.toLowerCase() === tag?.toLowerCase());
  const area = namedArea ?? project.config.areas[0];
  if (!area) throw new InputError(project.problems);
  const nextId = createIdGenerator({ root, area, tasks, prefix: tag && !namedArea ? createIdPrefix(tag) : undefined });
  const create: TaskCreator["create"] = async (drafts) => drafts.map(({ key }) => ({ key, id: nextId() }));
  return { project, source, tasks, name: source.name, area: area.path, flags: "", create };
}

function createIdPrefix(tag: string): string {
  const prefix = createSlug(tag, 30).replaceAll("-", "");
  if (!/^[a-z]/.test(prefix))
    throw new InputError(`--tag ${tag} cannot begin a task's ID. Start it with a letter from A to Z.`);
  return prefix;
}
