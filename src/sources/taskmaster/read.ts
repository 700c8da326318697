import { getNodeValue, type Node } from "jsonc-parser";
import type { Problem } from "../../support/errors.js";
import { createErrorProblem, type ParsedBacklog } from "../entry.js";
import { type BacklogItem, isSafeId, isUnfinished, readItems } from "../item.js";
import { getProperty, type JsonFile, listElements } from "../json.js";
import { createMissingTagError, findTaskArray } from "./tag.js";

type ProblemReporter = (node: Node, message: string, remedy: string) => void;

const COMPLEXITY_WORDS = new Map([
  ["simple", 2],
  ["moderate", 5],
  ["complex", 7],
  ["very-complex", 9],
]);

/** Reads the tasks of `tag`. It is stored as each task's `area`, so a write-back works after the user switches tags. */
export function readTag(json: JsonFile, tag: string): ParsedBacklog {
  const list = findTaskArray(json, tag);
  if (!list) throw createMissingTagError(json, tag);
  const problems: Problem[] = [];
  const items = listElements(list).flatMap((node) => {
    const reportProblem: ProblemReporter = (errorNode, message, remedy) =>
      problems.push({
        ...createErrorProblem(json.file, json.getLineNumber(errorNode), message, remedy),
        task: readId(json, getProperty(node, "id")),
      });
    return readItem(json, node, reportProblem).map((item) => ({ ...item, area: tag }));
  });
  const parsed = readItems(json.file, items);
  return { entries: parsed.entries, problems: [...problems, ...parsed.problems] };
}

/** Uses the source text of `node`, because the number 2.10 must not become subtask 2.1. */
export function readId({ text }: JsonFile, node: Node | undefined): string | undefined {
  const number = node?.type === "number" && text.slice(node.offset, node.offset + node.length).replace(/\.0+$/, "");
  const id = number || (node?.type === "string" ? node.value.trim() : "");
  return isSafeId(id) ? id : undefined;
}

export function readStatus(json: JsonFile, task: Node): BacklogItem["status"] {
  const node = getProperty(task, "status");
  return { word: getNodeText(node) || "pending", line: json.getLineNumber(node ?? task) };
}

function readItem(json: JsonFile, node: Node, reportProblem: ProblemReporter, parent?: string): BacklogItem[] {
  const localId = readId(json, getProperty(node, "id"));
  if (!localId) {
    const subject = parent ? `A subtask of task ${parent}` : "This task";
    reportProblem(
      getProperty(node, "id") ?? node,
      `${subject} has no usable "id".`,
      'Give it a number, such as { "id": 7, … }.',
    );
    return [];
  }
  const id = parent && !localId.startsWith(`${parent}.`) ? `${parent}.${localId}` : localId;
  const readText = (name: string): string => getNodeText(getProperty(node, name));
  const readArray = (name: string): Node[] => {
    const value = getProperty(node, name);
    if (value && value.type !== "array" && value.type !== "null")
      reportProblem(value, `"${name}" of task ${id} is not an array.`, `Write "${name}": [ … ].`);
    return listElements(value);
  };
  const dependencyRefs = readArray("dependencies").flatMap((entry) => {
    const dependencyId = readId(json, entry);
    if (!dependencyId)
      reportProblem(entry, `A dependency of task ${id} is not an ID.`, 'Write each as 3, "3" or "3.1".');
    return dependencyId ? { id: dependencyId, line: json.getLineNumber(entry) } : [];
  });
  const status = readStatus(json, node);
  if (isUnfinished({ status }) && !readText("title") && !readText("description"))
    reportProblem(node, `Task ${id} has neither a "title" nor a "description".`, "Say what is to be done.");
  const item: BacklogItem = {
    id,
    title: readText("title"),
    line: json.getLineNumber(getProperty(node, "id") ?? node),
    status,
    dependencyRefs,
    priority: readText("priority"),
    complexity: parseComplexity(readText("complexity")),
    description: readText("description"),
    sections: { Details: readText("details"), "Test strategy": readText("testStrategy") },
    criteria: parseCriteria(getProperty(node, "acceptanceCriteria")),
    subtasks: parent ? [] : readArray("subtasks").flatMap((subtask) => readItem(json, subtask, reportProblem, id)),
  };
  return [item];
}

/** Models sometimes write an array or object where Task Master expects a string. The worker still needs that text. */
function getNodeText(node: Node | undefined): string {
  if (node?.type === "array") return listElements(node).map(getNodeText).join("\n");
  return node?.type === "object" ? JSON.stringify(getNodeValue(node)) : String(node?.value ?? "").trim();
}

const parseCriteria = (node: Node | undefined): string[] =>
  getNodeText(node)
    .split("\n")
    .map((line) => line.replace(/^\s*[-*]\s+(?:\[.\]\s*)?/, "").trim())
    .filter(Boolean);

function parseComplexity(words: string): number | undefined {
  const score = COMPLEXITY_WORDS.get(words.toLowerCase()) ?? Number(words);
  return score >= 1 && score <= 10 ? score : undefined;
}
