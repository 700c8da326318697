import type { Node } from "jsonc-parser";
import { applyEdits, createInsertEdit, type TextEdit } from "../../tasks/edit.js";
import type { Task } from "../../tasks/task.js";
import { isUnfinished } from "../item.js";
import { getLeadingWhitespace, getProperty, type JsonFile, listElements, parseJson } from "../json.js";
import { parseState } from "../status.js";
import { readId, readStatus } from "./read.js";
import { DEFAULT_TAG, findTaskArray } from "./tag.js";

/** Sets the status of the task, and of the subtasks that were its steps, to done. */
export function completeTask(text: string, task: Task): string {
  const json = parseJson(task.file, text);
  const node = listElements(findTaskArray(json, task.area ?? DEFAULT_TAG)).find(
    (each) => readId(json, getProperty(each, "id")) === task.id,
  );
  if (!node) throw new Error(`Task ${task.id} is no longer in ${task.file}, so it cannot be marked done.`);
  if (parseState(readStatus(json, node).word) === "done") return text;
  const steps = listElements(getProperty(node, "subtasks")).filter((subtask) =>
    isUnfinished({ status: readStatus(json, subtask) }),
  );
  return applyEdits(
    text,
    [node, ...steps].flatMap((each) => markDone(json, each)),
  );
}

function markDone({ text }: JsonFile, node: Node): TextEdit[] {
  const status = getProperty(node, "status");
  if (status) return [{ start: status.offset, end: status.offset + status.length, text: '"done"' }];
  const first = getProperty(node, "id")?.parent;
  return first ? [createInsertEdit(first.offset, `"status": "done",${getLeadingWhitespace(text, first)}`)] : [];
}
