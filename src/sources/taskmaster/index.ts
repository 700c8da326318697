import { InputError } from "../../support/errors.js";
import { createErrorProblem, type ParsedBacklog } from "../entry.js";
import { readSourceFile } from "../file.js";
import { createFileSource, type FileSource, type FileSourceOptions, type SourceFormat } from "../file-source.js";
import { parseJson } from "../json.js";
import { findTaskmasterFile, TASKMASTER_FILE } from "../locate.js";
import { writeSourceFile } from "../write.js";
import { completeTask } from "./complete.js";
import { addDrafts } from "./create.js";
import { readTag } from "./read.js";
import { getRequestedTag, resolveTag } from "./tag.js";

/** Task Master's tasks.json, with or without tags. */
export function createTaskmasterSource(options: FileSourceOptions): FileSource {
  const { root } = options;
  const file = findTaskmasterFile(root) ?? TASKMASTER_FILE;
  const format: SourceFormat = {
    name: "taskmaster",
    path: file,
    snapshot() {
      const text = readSourceFile(root, file);
      const remedy = "To start it, run: orch create-tasks --source taskmaster";
      if (text === undefined) throw new InputError([createErrorProblem(file, 1, "The file does not exist.", remedy)]);
      const requestedTag = getRequestedTag(options);
      const parse = (): ParsedBacklog => {
        const json = parseJson(file, text);
        return readTag(json, resolveTag(json, requestedTag));
      };
      return { content: text, settings: [file, requestedTag], parse };
    },
    complete: completeTask,
    async create(drafts) {
      const json = parseJson(file, readSourceFile(root, file) ?? "{}\n");
      const { text, added } = addDrafts(json, resolveTag(json, getRequestedTag(options)), drafts);
      await writeSourceFile(root, file, text);
      return added.map(({ key, id }) => ({ key, id }));
    },
  };
  return createFileSource(format, options);
}
