import type { Node } from "jsonc-parser";
import { InputError } from "../../support/errors.js";
import { applyEdits, createInsertEdit } from "../../tasks/edit.js";
import type { TaskDraft } from "../draft.js";
import { createErrorProblem } from "../entry.js";
import { getLeadingWhitespace, getProperty, type JsonFile, listElements } from "../json.js";
import { getNextNumber, type NumberedDraft, numberDrafts } from "../number-drafts.js";
import { readId } from "./read.js";
import { createMissingTagError, findTaskArray, isUntagged } from "./tag.js";

/** Appends `drafts` to `tag`, creating the tag if it is missing. */
export function addDrafts(
  json: JsonFile,
  tag: string,
  drafts: readonly TaskDraft[],
): { text: string; added: NumberedDraft[] } {
  const list = findTaskArray(json, tag);
  const idNodes = listElements(list).map((task) => getProperty(task, "id"));
  const ids = idNodes.flatMap((node) => readId(json, node) ?? []);
  const first = getNextNumber(ids);
  const added = numberDrafts(drafts, ids, (index) => String(first + index));
  const toJsonId = (id: string): string | number => (idNodes.at(-1)?.type === "string" || !/^\d+$/.test(id) ? id : +id);
  const tasks = added.map((draft) => createTaskObject(draft, toJsonId));
  if (list) return { text: appendMembers(json, list, tasks), added };

  if (isUntagged(json)) {
    const message = `The file has the older layout, which cannot hold a tag "${tag}".`;
    throw new InputError([createErrorProblem(json.file, 1, message, "Leave out --tag, or run: task-master migrate")]);
  }
  if (json.root.type !== "object" || getProperty(json.root, tag) || getProperty(json.root, "tasks"))
    throw createMissingTagError(json, tag);
  return {
    text: appendMembers(json, json.root, { [tag]: { tasks, metadata: { created: new Date().toISOString() } } }),
    added,
  };
}

function createTaskObject(draft: NumberedDraft, toJsonId: (id: string) => string | number): object {
  return {
    id: toJsonId(draft.id),
    title: draft.title,
    description: draft.description,
    details: "",
    testStrategy: draft.criteria.map((criterion) => `- ${criterion}`).join("\n"),
    status: "pending",
    priority: draft.priority,
    complexity: draft.complexity,
    dependencies: draft.dependsOn.map(toJsonId),
    subtasks: (draft.steps ?? []).map((title, index) => ({
      id: index + 1,
      title,
      description: "",
      status: "pending",
      dependencies: index > 0 ? [index] : [],
    })),
  };
}

/** Appends the members of `additions` to `container`, using the file's indentation. */
function appendMembers({ text, root }: JsonFile, container: Node, additions: object): string {
  const indentUnit = (root.children?.[0] && getLeadingWhitespace(text, root.children[0]).split("\n")[1]) || "  ";
  const linePrefix = `\n${indentUnit.repeat(getDepth(container))}`;
  const members = JSON.stringify(additions, null, indentUnit).slice(1, -2).replaceAll("\n", linePrefix);
  const last = container.children?.at(-1);
  const edit = last
    ? createInsertEdit(last.offset + last.length, `,${members}`)
    : createInsertEdit(container.offset + 1, members + linePrefix);
  return applyEdits(text, [edit]);
}

const getDepth = ({ parent }: Node): number => (parent ? getDepth(parent) + (parent.type === "property" ? 0 : 1) : 0);
