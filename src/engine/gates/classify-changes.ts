import { posix } from "node:path";
import type { TreeEdits } from "../../git/edit.js";
import type { TreeChange } from "../../git/objects.js";
import type { Task } from "../../tasks/task.js";
import { createScopeMatcher } from "./flags.js";

export const isWithinDirectory = (directory: string, path: string): boolean =>
  path === directory || path.startsWith(`${directory}/`);

const LOCAL_FILE =
  /^(?:\.env(?!.*\.(?:example|sample|template|dist|defaults)$)(?:\..+)?|\.DS_Store|Thumbs\.db|npm-debug\.log|nohup\.out)$/;

export const isLocalFile = (path: string): boolean => LOCAL_FILE.test(posix.basename(path));

export interface ClassifiedChanges {
  /** The changes outside the task directory that will land. */
  includedChanges: TreeChange[];
  /** The changes inside the task directory. */
  taskDirectoryChanges: TreeChange[];
  /** Saved in the checkpoint, but excluded from the orch branch. */
  excludedChanges: TreeChange[];
}

const isSiblingTaskFile = (task: Task, path: string): boolean =>
  /\/(?:PROMPT|STATUS)\.md$/.test(path) && posix.dirname(posix.dirname(path)) === posix.dirname(task.dir);

/** Excludes new local files such as .env, another task's .DONE or definition, and edits to `sourceFiles`. */
export function classifyChanges(
  changes: readonly TreeChange[],
  task: Task,
  sourceFiles: readonly string[],
): ClassifiedChanges {
  const classified: ClassifiedChanges = { includedChanges: [], taskDirectoryChanges: [], excludedChanges: [] };
  for (const change of changes) {
    const { path, before, after } = change;
    const isInTaskDirectory = isWithinDirectory(task.dir, path);
    const isNewLocalFile = !before && isLocalFile(path) && !task.fileScope.includes(path);
    const isCompletionRecord =
      !isInTaskDirectory && (sourceFiles.includes(path) || (!before && posix.basename(path) === ".DONE"));
    const editsSiblingTask =
      !isInTaskDirectory && before && after && isSiblingTaskFile(task, path) && !createScopeMatcher(task)(path);
    classified[
      isNewLocalFile || isCompletionRecord || editsSiblingTask
        ? "excludedChanges"
        : isInTaskDirectory
          ? "taskDirectoryChanges"
          : "includedChanges"
    ].push(change);
  }
  return classified;
}

/** Edits that revert `changes`. */
export const createRevertEdits = (changes: readonly TreeChange[]): TreeEdits =>
  Object.fromEntries(changes.map(({ path, before }) => [path, before ?? null]));

/** The paths in the task directory that hold metadata and are excluded from review. */
export const listTaskMetadataPaths = ({ dir }: Task): string[] =>
  ["PROMPT.md", "STATUS.md", ".DONE", ".BLOCKED", ".reviews"].map((name) => `${dir}/${name}`);
