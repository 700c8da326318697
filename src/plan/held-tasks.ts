import { formatList } from "../support/text.js";
import type { Task } from "../tasks/task.js";
import { isOpen, type TasksById } from "./check.js";
import { listHardDependencyIds, sortTopologically } from "./graph.js";

/** A requested task that cannot run in this batch. */
export interface HeldTask {
  id: string;
  /** The unfinished tasks that it waits for. Empty when its source says that it is blocked or skipped. */
  needs: string[];
  /** A predicate to print after the ID: "needs A-1, which is not in the target". */
  reason: string;
  /** It needs an open task outside the target, which `withDeps` would bring in. */
  outside?: boolean;
  /** A `waiting` task counts as remaining work, and a `skipped` one does not. */
  state: "waiting" | "blocked" | "skipped";
}

/** Finds the tasks in `requested` that cannot run, by ID. */
export function findHeldTasks(requested: readonly Task[], byId: TasksById): Map<string, HeldTask> {
  const requestedIds = new Set(requested.map(({ id }) => id));
  const held = new Map<string, HeldTask>();
  const isUnfinished = (id: string): boolean => byId.get(id)?.some(({ state }) => state !== "done") ?? false;
  const formatReason = (id: string): string => {
    const dependency = byId.get(id)?.[0];
    if (dependency?.archived) return `${id}, which is ${dependency.reason ?? "archived but not done"}`;
    if (dependency?.state !== "open") return `${id}, which is ${dependency?.state}`;
    return requestedIds.has(id) ? `${id}, which is held` : `${id}, which is not in the target`;
  };
  for (const { id, dependsOn, task } of sortTopologically(
    requested.map((task) => ({ id: task.id, dependsOn: listHardDependencyIds(task), task })),
  )) {
    const needs = dependsOn.filter(
      (dependency) => held.has(dependency) || (!requestedIds.has(dependency) && isUnfinished(dependency)),
    );
    if (task.state === "blocked" || task.state === "skipped") {
      held.set(id, {
        id,
        needs: [],
        reason: `is ${task.state}${task.reason ? `: ${task.reason}` : ""}`,
        state: task.state,
      });
    } else if (needs.length > 0) {
      const outside = needs.some((dependency) => !requestedIds.has(dependency) && byId.get(dependency)?.some(isOpen));
      held.set(id, { id, needs, outside, reason: `needs ${formatList(needs.map(formatReason))}`, state: "waiting" });
    }
  }
  return held;
}
