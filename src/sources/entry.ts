import { InputError, type Problem } from "../support/errors.js";
import type { PromptText } from "../tasks/render.js";
import type { Task } from "../tasks/task.js";

/** A task of another tool's backlog, with the text that goes into its prompt. */
export interface BacklogEntry {
  task: Task;
  text: PromptText;
}

export interface ParsedBacklog {
  entries: BacklogEntry[];
  problems: Problem[];
}

export const createErrorProblem = (file: string, line: number, message: string, remedy?: string): Problem => ({
  file,
  line,
  message,
  remedy,
  severity: "error",
});

/** Returns the problems of an InputError, and rethrows any other `error`. */
export function extractProblems(error: unknown): Problem[] {
  if (error instanceof InputError) return error.problems;
  throw error;
}
