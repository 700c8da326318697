import type { Priority } from "../tasks/task.js";

/** A task that has not been added to a source yet. The source assigns its ID. */
export interface TaskDraft {
  /** Unique among the drafts of one `create` call. */
  key: string;
  title: string;
  description: string;
  criteria: string[];
  steps?: string[];
  priority: Priority;
  /** From 1 to 10. */
  complexity?: number;
  /** Keys of other drafts, or IDs of existing tasks. A key takes precedence over an identical ID. */
  dependsOn: string[];
}

export interface CreatedTasks {
  key: string;
  id: string;
  url?: string;
}

/** A source that can add tasks in its own format. The result is in the order of `drafts`. */
export interface TaskCreator {
  create(drafts: readonly TaskDraft[]): Promise<CreatedTasks[]>;
}
