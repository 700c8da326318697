import type { Task } from "../../tasks/task.js";
import { createSlug } from "../files.js";

export const ADHOC_PREFIX = "adhoc-";

/** An ad-hoc task's ID is its slug already. */
const getBranchSlug = ({ id, title }: Pick<Task, "id" | "title">): string =>
  id.startsWith(ADHOC_PREFIX) ? "" : createSlug(title);

/** `task/03-password-reset`, or `task-03-password-reset` if `isPrefixTaken` by a branch named `task`. */
export function getReservationBranch(task: Pick<Task, "id" | "title">, isPrefixTaken = false): string {
  const parts = [/^\d$/.test(task.id) ? `0${task.id}` : task.id, getBranchSlug(task)];
  return `task${isPrefixTaken ? "-" : "/"}${parts.filter(Boolean).join("-")}`;
}

/** Lowercases `id` and strips leading zeros. */
export const normalizeId = (id: string): string => id.toLowerCase().replace(/^0+(?=\d)/, "");

/**
 * Groups `branches` by the ID of the task that they reserve. Slugs are ignored, because titles change and other tools
 * generate other slugs. The longest ID matches, so `task/cache-warm-up` reserves `cache-warm` and not `cache`. Users
 * also name their own branches `task-…`, so that form needs a slug after the ID if the task has one.
 */
export function groupReservationsByTask(
  tasks: readonly Pick<Task, "id" | "title">[],
  branches: readonly string[],
): Map<string, string[]> {
  const tasksById = new Map(tasks.map((task) => [normalizeId(task.id), task]));
  const reservations = new Map<string, string[]>();
  for (const branch of new Set(branches)) {
    const name = branch.slice("task/".length);
    const words = name.split("-");
    const task = words
      .map((_word, droppedCount) => tasksById.get(normalizeId(words.slice(0, words.length - droppedCount).join("-"))))
      .find(Boolean);
    if (!task) continue;
    if (branch.startsWith("task-") && normalizeId(name) === normalizeId(task.id) && getBranchSlug(task)) continue;
    reservations.set(task.id, [...(reservations.get(task.id) ?? []), branch]);
  }
  return reservations;
}
