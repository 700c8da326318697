import type { Problem } from "../support/errors.js";
import type { Task } from "./task.js";

export interface Backlog {
  tasks: Task[];
  problems: Problem[];
}

/** New contents by path relative to the repository; null removes the file. */
export type FileEdits = Record<string, string | null>;

/** Loads tasks and records their completion. */
export interface TaskSource {
  name: string;
  /** Loads every task, including done tasks if they are available. Invalid input is returned in `problems`. */
  load(): Promise<Backlog>;
  /** The files and directories that define `tasks`. Their uncommitted state is snapshotted onto the orch branch. */
  paths(tasks: readonly Task[]): string[];
  /**
   * Returns the edits that record `task` as done in its own commit. `read` returns a file's content in that commit,
   * which includes all previously landed tasks, so parallel tasks never conflict over a shared file.
   */
  completion?(task: Task, read: (path: string) => Promise<string | undefined>): Promise<FileEdits>;
  /** Records outside the repository that `task` has reached the user's branch. Idempotent. */
  merged?(task: Task, result: { commit: string; url?: string }): Promise<void>;
}
