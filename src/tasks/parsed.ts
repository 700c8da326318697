import { posix } from "node:path";
import type { Problem } from "../support/errors.js";
import { parseLeadingId } from "./id.js";
import { createTask } from "./render.js";
import type { Task } from "./task.js";

export interface PromptLocation {
  file: string;
  dir: string;
}

/** The result of parsing one PROMPT.md, before it is resolved against the backlog. */
export interface ParsedPrompt {
  /** Present even with errors, so that the task can be listed and depended on. Errors prevent it from running. */
  task: Task;
  problems: Problem[];
  /** IDs that the dependencies mention but do not declare. */
  mentions: { id: string; line: number }[];
  /** The target repository, if the task names exactly one. */
  repository?: { name: string; line: number };
}

/** Derives a task's ID and title from its directory name. */
export function createTaskFromDirectory({ file, dir }: PromptLocation): Task {
  const name = posix.basename(dir);
  const id = parseLeadingId(name);
  const title = name.slice(id?.length).replace(/[-_]+/g, " ").trim();
  return createTask({ id: id ?? name.replace(/[^\w-]+/g, "-"), title: title || name, file, dir });
}

export function createUnreadablePrompt(
  location: PromptLocation,
  line: number,
  message: string,
  remedy: string,
): ParsedPrompt {
  const task = createTaskFromDirectory(location);
  return {
    task,
    problems: [{ file: location.file, line, message, remedy, severity: "error", task: task.id }],
    mentions: [],
  };
}
