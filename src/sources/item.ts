import type { Problem } from "../support/errors.js";
import { toSingleLine, truncateText } from "../support/text.js";
import { createTask } from "../tasks/render.js";
import type { Dependency, Priority, Size, Step, Task } from "../tasks/task.js";
import { type BacklogEntry, createErrorProblem, type ParsedBacklog } from "./entry.js";
import { parseState, STATUS_REMEDY } from "./status.js";

/** A numbered task or subtask, as both Task Master and the harness write them. */
export interface BacklogItem {
  /** Fully qualified for a subtask: `2.1`. */
  id: string;
  title: string;
  line: number;
  status: { word: string; line: number };
  /** Unresolved: a subtask may refer to a sibling by its local ID. */
  dependencyRefs: { id: string; line: number }[];
  priority?: string;
  complexity?: number;
  area?: string;
  description: string;
  /** Additional text, by heading. */
  sections: Record<string, string>;
  criteria?: string[];
  fileScope?: string[];
  subtasks: BacklogItem[];
}

const PRIORITIES: readonly Priority[] = ["critical", "high", "medium", "low"];

/** IDs are used in directory names and git refs. */
export const isSafeId = (id: string): boolean =>
  id.length <= 100 && /^[a-z0-9][\w-]*(?:\.[\w-]+)*$/i.test(id) && !id.endsWith(".lock");

export const getSize = (complexity: number | undefined): Size =>
  complexity === undefined || (complexity > 3 && complexity < 7) ? "M" : complexity <= 3 ? "S" : "L";

/** Whether `status` is neither done nor skipped. */
export const isUnfinished = ({ status }: Pick<BacklogItem, "status">): boolean =>
  !["done", "skipped"].includes(parseState(status.word) ?? "");

/** Converts each item to a task whose steps are its unfinished subtasks. */
export function readItems(file: string, items: readonly BacklogItem[]): ParsedBacklog {
  const owners = new Map(
    items.flatMap((item) => item.subtasks.map((subtask) => [subtask.id, { item, subtask }] as const)),
  );
  return {
    entries: items.map((item) => createEntry(file, item, resolveDependencies(item, owners))),
    problems: items
      .filter(isUnfinished)
      .flatMap((item) => [...checkStatuses(file, item), ...checkPriority(file, item)]),
  };
}

function createEntry(file: string, item: BacklogItem, dependencies: Dependency[]): BacklogEntry {
  const { id, line, area, complexity, criteria, fileScope } = item;
  const title = toSingleLine(item.title) || `Task ${id}`;
  const priority = getPriority(item);
  const subtasks = sortSubtasks(item, item.subtasks.filter(isUnfinished));
  const steps =
    subtasks.length > 0 ? subtasks.map(createStep) : [{ number: "1", name: title, items: [title], scripts: [] }];
  const fields = { id, title, file, line, area, priority, complexity, criteria, fileScope, dependencies, steps };
  const finishedSubtasks = item.subtasks.filter((subtask) => !isUnfinished(subtask));
  const sections = {
    ...item.sections,
    Subtasks: subtasks.map((subtask, index) => describeSubtask(subtask, index + 1)).join("\n\n"),
    "Subtasks that need no work": finishedSubtasks
      .map((subtask) => `- ${toSingleLine(subtask.title)} (${subtask.status.word})`)
      .join("\n"),
  };
  return {
    task: createTask({ ...fields, size: getSize(complexity), ...getTaskState(item) }),
    text: { mission: item.description || title, sections },
  };
}

function getTaskState(item: BacklogItem): Pick<Task, "state" | "reason"> {
  const state = parseState(item.status.word) ?? "blocked";
  if (state === "done") return { state };
  if (state !== "open") return { state, reason: `Its status is ${truncateText(toSingleLine(item.status.word), 40)}.` };
  const blockedSubtask = item.subtasks.find((subtask) => subtask.status.word.toLowerCase() === "blocked");
  return blockedSubtask ? { state: "blocked", reason: `Its subtask ${blockedSubtask.id} is blocked.` } : { state };
}

const getPriority = ({ priority }: BacklogItem): Priority | undefined =>
  PRIORITIES.find((name) => name === priority?.toLowerCase());

function checkPriority(file: string, item: BacklogItem): Problem[] {
  if (!item.priority || getPriority(item)) return [];
  const message = `Task ${item.id} has the unknown priority "${truncateText(item.priority, 40)}", which counts as medium.`;
  return [
    {
      ...createErrorProblem(file, item.line, message, `Use ${PRIORITIES.join(", ")}.`),
      severity: "warning",
      task: item.id,
    },
  ];
}

function checkStatuses(file: string, item: BacklogItem): Problem[] {
  return [item, ...item.subtasks]
    .filter(({ status }) => !parseState(status.word))
    .map(({ id, status }) => ({
      ...createErrorProblem(
        file,
        status.line,
        `Task ${id} has the unknown status "${truncateText(status.word, 40)}".`,
        STATUS_REMEDY,
      ),
      // Errors attached to a blocked task are ignored, and a misspelled status must not silently exclude a task.
      task: parseState(item.status.word) ? item.id : undefined,
    }));
}

/**
 * Collects the dependencies of `item` and its unfinished subtasks. A reference to another task's unfinished subtask
 * resolves to that task.
 */
function resolveDependencies(
  item: BacklogItem,
  owners: ReadonlyMap<string, { item: BacklogItem; subtask: BacklogItem }>,
): Dependency[] {
  const subtaskRefs = item.subtasks
    .filter(isUnfinished)
    .flatMap((subtask) => subtask.dependencyRefs.filter(({ id }) => id !== item.id && !owners.has(`${item.id}.${id}`)));
  const found = new Map<string, Dependency>();
  for (const reference of [...item.dependencyRefs, ...subtaskRefs]) {
    const owner = owners.get(reference.id);
    if (owner && (owner.item.id === item.id || parseState(owner.subtask.status.word) === "done")) continue;
    const id = owner?.item.id ?? reference.id;
    if (!found.has(id)) found.set(id, { id, soft: false, line: reference.line });
  }
  return [...found.values()];
}

/** Preserves the source order, except that a subtask follows the siblings that it depends on. */
function sortSubtasks(item: BacklogItem, subtasks: readonly BacklogItem[]): BacklogItem[] {
  const byId = new Map(subtasks.map((subtask) => [subtask.id, subtask]));
  const listRequiredSiblings = (subtask: BacklogItem): BacklogItem[] =>
    subtask.dependencyRefs.flatMap(({ id }) => byId.get(`${item.id}.${id}`) ?? byId.get(id) ?? []);
  const [seen, ordered] = [new Set<BacklogItem>(), new Set<BacklogItem>()];
  const stack = subtasks.toReversed();
  for (let subtask = stack.pop(); subtask; subtask = stack.pop()) {
    if (seen.has(subtask)) ordered.add(subtask);
    else for (const next of [subtask, ...listRequiredSiblings(subtask)]) if (!seen.has(next)) stack.push(next);
    seen.add(subtask);
  }
  return [...ordered];
}

function createStep(subtask: BacklogItem, index: number): Step {
  const name = toSingleLine(subtask.title) || `Subtask ${subtask.id}`;
  return { number: String(index + 1), name, items: [name, ...(subtask.criteria ?? [])], scripts: [] };
}

function describeSubtask(subtask: BacklogItem, step: number): string {
  const sections = Object.entries(subtask.sections).map(([name, text]) => text && `${name}: ${text}`);
  return [`Step ${step} is subtask ${subtask.id}, ${toSingleLine(subtask.title)}.`, subtask.description, ...sections]
    .filter(Boolean)
    .join("\n");
}
