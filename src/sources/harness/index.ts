import { InputError } from "../../support/errors.js";
import { createErrorProblem } from "../entry.js";
import { readSourceFile } from "../file.js";
import { createFileSource, type FileSource, type FileSourceOptions, type SourceFormat } from "../file-source.js";
import { HARNESS_FILE } from "../locate.js";
import { writeSourceFile } from "../write.js";
import { readHarness } from "./read.js";
import { addDrafts, completeTask, EMPTY_BACKLOG } from "./write.js";

/** The task list of the Claude Code task-driven harness. */
export function createHarnessSource(options: FileSourceOptions): FileSource {
  const { root } = options;
  const format: SourceFormat = {
    name: "harness",
    path: HARNESS_FILE,
    snapshot() {
      const text = readSourceFile(root, HARNESS_FILE);
      if (text !== undefined) return { content: text, parse: () => readHarness(text) };
      const remedy = "To start it, run: orch create-tasks --source harness";
      throw new InputError([createErrorProblem(HARNESS_FILE, 1, "The file does not exist.", remedy)]);
    },
    complete: completeTask,
    async create(drafts) {
      const { text, added } = addDrafts(readSourceFile(root, HARNESS_FILE) ?? EMPTY_BACKLOG, drafts);
      await writeSourceFile(root, HARNESS_FILE, text);
      return added.map(({ key, id }) => ({ key, id }));
    },
  };
  return createFileSource(format, options);
}
