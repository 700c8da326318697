import type { TaskSource } from "../tasks/source.js";
import type { Task } from "../tasks/task.js";
import { readSourceFile } from "./file.js";
import { withFileLock, writeSourceFile } from "./write.js";

/** Records a task as done in the checkout itself, with no commit. */
export function completeInPlace(root: string, source: TaskSource, task: Task): Promise<void> {
  return withFileLock(root, task.file, async () => {
    const edits = await source.completion?.(task, async (file) => readSourceFile(root, file));
    for (const [file, text] of Object.entries(edits ?? {})) if (text !== null) await writeSourceFile(root, file, text);
  });
}

/**
 * Wraps `source` for a backlog with git-`ignored` files. Their tasks are marked done in the checkout after the merge.
 */
export function withIgnoredFiles<Source extends TaskSource>(
  root: string,
  source: Source,
  ignored: ReadonlySet<string>,
): Source {
  return {
    ...source,
    paths: (tasks) => source.paths(tasks).filter((path) => !ignored.has(path)),
    merged: async (task) => (ignored.has(task.file) ? completeInPlace(root, source, task) : undefined),
  };
}
