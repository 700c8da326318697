import { existsSync } from "node:fs";
import { join } from "node:path";
import { InputError, type Problem } from "../../support/errors.js";
import { INPUT_LIMITS } from "../../tasks/limits.js";
import { sortNaturally } from "../../tasks/scan.js";
import { createErrorProblem, extractProblems } from "../entry.js";
import { readSourceFile } from "../file.js";
import {
  createFileSource,
  type FileSource,
  type FileSourceOptions,
  type SourceFormat,
  type SourceSnapshot,
} from "../file-source.js";
import { DOCS_DIRECTORY, findPlanningDocs } from "../locate.js";
import { createDocuments } from "./create.js";
import { checkAllCheckboxes, readDocument } from "./document.js";
import { type DocumentLocation, parseDocumentPath } from "./location.js";
import { addSequentialDependencies } from "./order.js";

/** taskloop's planning documents, one file per task. */
export function createDocsSource(options: FileSourceOptions): FileSource {
  const format: SourceFormat = {
    name: "docs",
    path: DOCS_DIRECTORY,
    snapshot: () => snapshot(options.root),
    complete: checkAllCheckboxes,
    create: async (drafts) => createDocuments(options.root, drafts),
  };
  return createFileSource(format, options);
}

function snapshot(root: string): SourceSnapshot {
  if (!existsSync(join(root, DOCS_DIRECTORY))) {
    const remedy = "To start it, run: orch create-tasks --source docs";
    throw new InputError([createErrorProblem(DOCS_DIRECTORY, 1, "The directory does not exist.", remedy)]);
  }
  const readProblems: Problem[] = [];
  const files = sortNaturally(findPlanningDocs(root)).flatMap((file) => {
    try {
      return { location: requireLocation(file), text: readSourceFile(root, file, INPUT_LIMITS.bytes) ?? "" };
    } catch (error) {
      readProblems.push(...extractProblems(error));
      return [];
    }
  });
  return {
    content: files.map(({ location, text }) => `${location.file}\0${text}`).join("\0"),
    settings: readProblems,
    parse() {
      const documents = files.map(({ location, text }) => readDocument(text, location));
      return {
        entries: addSequentialDependencies(documents),
        problems: [...readProblems, ...documents.flatMap(({ problems }) => problems)],
      };
    },
  };
}

function requireLocation(file: string): DocumentLocation {
  const location = parseDocumentPath(file);
  if (location) return location;
  const remedy = "If it is a task, name it like task-0.1.3-dark-mode.md.";
  throw new InputError([
    { ...createErrorProblem(file, 1, "The file is not read: its name has no ID.", remedy), severity: "warning" },
  ]);
}
