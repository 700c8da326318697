import { applyEdits, getNodePath, modify } from "jsonc-parser";
import { getProperty, listElements, parseJson } from "../../sources/json.js";
import { getNextNumber } from "../../sources/number-drafts.js";
import { readId } from "../../sources/taskmaster/read.js";
import { DEFAULT_TAG, findTaskArray } from "../../sources/taskmaster/tag.js";
import { InputError } from "../../support/errors.js";
import type { Task } from "../../tasks/task.js";
import type { PlannedTask } from "./schema.js";

/** Adds `parts` as subtasks of `task` to `text`, which is Task Master's tasks.json. */
export function insertSubtasks(
  text: string,
  task: Task,
  parts: readonly PlannedTask[],
): { text: string; ids: Map<string, string> } {
  const json = parseJson(task.file, text);
  const node = listElements(findTaskArray(json, task.area ?? DEFAULT_TAG)).find(
    (each) => readId(json, getProperty(each, "id")) === task.id,
  );
  if (!node) throw new InputError(`Task ${task.id} is no longer in ${task.file}.`);
  const existingNumbers = listElements(getProperty(node, "subtasks")).map(
    (each) => readId(json, getProperty(each, "id"))?.split(".").at(-1) ?? "",
  );
  const getSubtaskNumber = (key: string): number =>
    getNextNumber(existingNumbers) + parts.findIndex((part) => part.key === key);
  const subtasks = parts.map(({ key, title, description, steps, criteria, dependsOn }) => ({
    id: getSubtaskNumber(key),
    title,
    description,
    details: steps.join("\n"),
    testStrategy: criteria.join("\n"),
    status: "pending",
    dependencies: dependsOn.map(getSubtaskNumber),
  }));
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: indent[0] === " ", tabSize: indent.length };
  const setValue = (before: string, path: (string | number)[], value: unknown): string =>
    applyEdits(before, modify(before, [...getNodePath(node), ...path], value, { formattingOptions }));
  return {
    text:
      existingNumbers.length > 0
        ? subtasks.reduce((all, subtask) => setValue(all, ["subtasks", -1], subtask), text)
        : setValue(text, ["subtasks"], subtasks),
    ids: new Map(parts.map(({ key }) => [key, `${task.id}.${getSubtaskNumber(key)}`])),
  };
}
