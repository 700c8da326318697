import { InputError } from "../../support/errors.js";
import { formatList } from "../../support/text.js";
import { splitId } from "../../tasks/id.js";
import type { Priority, Task } from "../../tasks/task.js";
import { normalizeId } from "./branch.js";

const PRIORITIES: Priority[] = ["critical", "high", "medium", "low"];

/** The task that a selector names: by ID, by its ID's number, or by words of its title. */
export function selectTask(tasks: readonly Task[], selector: string): Task {
  const query = normalizeId(selector.trim().replace(/^(?:#|task\s+)/i, ""));
  const matchesTitle = ({ title }: Task): boolean =>
    /\p{L}/u.test(query) && query.split(/\s+/).every((word) => title.toLowerCase().includes(word));
  const rules: ((task: Task) => boolean)[] = [
    ({ id }) => normalizeId(id) === query,
    ({ id }) => id.includes("-") && normalizeId(splitId(id).digits) === query,
    ({ title }) => title.toLowerCase() === query,
    (task) => task.state !== "done" && matchesTitle(task),
    matchesTitle,
  ];
  const [task, ...others] = (query && rules.map((rule) => tasks.filter(rule)).find((found) => found.length > 0)) || [];
  if (!task) throw new InputError(`"${selector}" names no task. Give an ID or words of a title; orch list shows them.`);
  if (others.length === 0) return task;
  throw new InputError(
    `"${selector}" fits ${formatList([task, ...others].map(({ id, title }) => `${id} (${title})`))}. Give an ID.`,
  );
}

export interface TaskAvailability {
  task: Task;
  /** Why the task cannot be reserved. Undefined if it is ready. */
  blockedReason?: string;
}

/**
 * Lists the unfinished tasks, ready ones first, by priority and then in backlog order. `owners` describes, by task ID,
 * the reservation or batch that holds a task.
 */
export function listTaskAvailability(tasks: readonly Task[], owners: ReadonlyMap<string, string>): TaskAvailability[] {
  const done = new Set(tasks.filter(({ state }) => state === "done").map(({ id }) => id));
  const getBlockedReason = (task: Task): string | undefined => {
    if (task.state !== "open") return `is ${task.state}${task.reason ? `: ${task.reason}` : ""}`;
    const unmetIds = task.dependencies.filter(({ id, soft }) => !soft && !done.has(id)).map(({ id }) => id);
    return owners.get(task.id) ?? (unmetIds.length > 0 ? `waits for ${formatList(unmetIds)}` : undefined);
  };
  const getRank = ({ task, blockedReason }: TaskAvailability): number =>
    blockedReason ? PRIORITIES.length : PRIORITIES.indexOf(task.priority);
  return tasks
    .filter(({ state, archived }) => state !== "done" && !archived)
    .map((task) => ({ task, blockedReason: getBlockedReason(task) }))
    .sort((a, b) => getRank(a) - getRank(b));
}
