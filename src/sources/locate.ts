import { existsSync } from "node:fs";
import { join } from "node:path";
import { listDirectory } from "../support/files.js";

export const TASKMASTER_FILE = ".taskmaster/tasks/tasks.json";
export const DOCS_DIRECTORY = "docs/planning";
export const HARNESS_FILE = "ai-docs/todos/task-master.md";
export const TASKLOOP_CONFIG = ".taskloop/config.json";

export const findTaskmasterFile = (root: string): string | undefined =>
  [TASKMASTER_FILE, "tasks/tasks.json"].find((file) => existsSync(join(root, file)));

const listMatchingPaths = (root: string, directories: readonly string[], pattern: RegExp): string[] =>
  directories.flatMap((directory) =>
    listDirectory(join(root, directory))
      .filter((name) => pattern.test(name))
      .map((name) => `${directory}/${name}`),
  );

export const findSprints = (root: string): string[] =>
  listMatchingPaths(root, listMatchingPaths(root, [DOCS_DIRECTORY], /^phase-/i), /^sprint-/i);

export const findPlanningDocs = (root: string): string[] =>
  listMatchingPaths(root, findSprints(root), /^task-.*\.md$/i);
