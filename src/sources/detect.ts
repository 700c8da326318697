import { closeSync, openSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Problem } from "../support/errors.js";
import { ignoreMissingFile } from "../support/files.js";
import { DOCS_DIRECTORY, findPlanningDocs, findTaskmasterFile, HARNESS_FILE } from "./locate.js";

export interface DetectedSource {
  name: string;
  /** The source's file or directory. */
  path: string;
}

/** Lists other tools' backlogs under `root`, in order of precedence. */
export function detectFileSources(root: string): DetectedSource[] {
  const paths = {
    taskmaster: findTaskmasterFile(root),
    docs: findPlanningDocs(root).length > 0 && DOCS_DIRECTORY,
    harness:
      ignoreMissingFile(() => statSync(join(root, HARNESS_FILE)))?.isFile() &&
      !isOverview(join(root, HARNESS_FILE)) &&
      HARNESS_FILE,
  };
  return Object.entries(paths).flatMap(([name, path]) => (path ? { name, path } : []));
}

/** `orch create-tasks` writes its overview to the same path as the harness's backlog. */
function isOverview(path: string): boolean {
  const start = Buffer.alloc(100);
  const file = openSync(path, "r");
  try {
    readSync(file, start);
    return start.includes("<!-- Written by orch create-tasks");
  } finally {
    closeSync(file);
  }
}

export function createIgnoredSourceWarnings(selectedName: string, others: readonly DetectedSource[]): Problem[] {
  return others.map(({ name, path }) => ({
    file: path,
    line: 1,
    message: `This ${name} backlog is not read: tasks come from the ${selectedName} source.`,
    remedy: `Choose with --source ${name}, or permanently with "source" in orch.config.json.`,
    severity: "warning",
  }));
}
