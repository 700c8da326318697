import { isDeepStrictEqual } from "node:util";
import { collectReachable, createNameResolver, type ExistingTask } from "./repair.js";
import type { PlannedTask, PlannerOutput } from "./schema.js";

/** A task of the earlier plan, whose key is its ID. */
export interface PreviousTask {
  task: PlannedTask;
  done: boolean;
  /** Why it may not be rewritten: "is done", "was edited by hand". */
  frozen?: string;
}

export interface PlanRevision {
  add: PlannedTask[];
  change: { before: PlannedTask; after: PlannedTask }[];
  remove: PlannedTask[];
  notes: string[];
}

/** Matches by title the earlier tasks that the planner repeated under a new key, to avoid adding duplicates. */
export function restorePreviousKeys({ tasks, remove }: PlannerOutput, earlier: readonly PreviousTask[]): PlannedTask[] {
  const toLowerCase = (text: string): string => text.toLowerCase();
  const ids = new Set(earlier.map(({ task }) => toLowerCase(task.key)));
  const mentioned = new Set([...tasks.map(({ key }) => key), ...remove].map(toLowerCase));
  const keys = new Map<string, string>();
  for (const { key, title, dependsOn } of tasks.filter((task) => !ids.has(toLowerCase(task.key)))) {
    const isDuplicate = ({ task }: PreviousTask): boolean =>
      toLowerCase(task.title) === toLowerCase(title) &&
      !mentioned.has(toLowerCase(task.key)) &&
      !dependsOn.map(toLowerCase).includes(toLowerCase(task.key));
    const duplicateKey = earlier.find(isDuplicate)?.task.key;
    if (!duplicateKey) continue;
    keys.set(toLowerCase(key), duplicateKey);
    mentioned.add(toLowerCase(duplicateKey));
  }
  const resolveKey = (key: string): string => keys.get(toLowerCase(key)) ?? key;
  return tasks.map((task) => ({ ...task, key: resolveKey(task.key), dependsOn: task.dependsOn.map(resolveKey) }));
}

/**
 * Drops the tasks that would rewrite a frozen task. New criteria for a done task become a follow-up task that depends
 * on it.
 */
export function filterPermittedTasks(
  tasks: readonly PlannedTask[],
  earlier: readonly PreviousTask[],
): { tasks: PlannedTask[]; notes: string[] } {
  const resolveKey = createNameResolver(earlier.map(({ task }) => task.key));
  const byId = new Map(earlier.map((entry) => [entry.task.key, entry]));
  const notes: string[] = [];
  const kept = tasks.flatMap((proposed) => {
    const task = { ...proposed, key: resolveKey(proposed.key) ?? proposed.key };
    const old = byId.get(task.key);
    if (!old?.frozen) return task;
    const criteria = task.criteria.filter((criterion) => !old.task.criteria.includes(criterion));
    if (old.done && criteria.length > 0) {
      return { ...task, criteria, key: `after ${task.key}`, dependsOn: [...task.dependsOn, task.key] };
    }
    if (!old.done && !isDeepStrictEqual(task, old.task)) {
      const criteriaNote = criteria.length > 0 ? ` It should now also meet: ${criteria.join("; ")}` : "";
      notes.push(`${task.key} ${old.frozen}, so it is not changed.${criteriaNote}`);
    }
    return [];
  });
  return { tasks: kept, notes };
}

/** Computes the difference between `earlier` and `plan`. Tasks that `plan` does not mention are kept. */
export function computeRevision(
  plan: PlannerOutput,
  earlier: readonly PreviousTask[],
  backlog: readonly ExistingTask[],
): PlanRevision {
  const byId = new Map(earlier.map((entry) => [entry.task.key, entry]));
  const change = plan.tasks.flatMap((after) => {
    const before = byId.get(after.key)?.task;
    return before && !isDeepStrictEqual(before, after) ? { before, after } : [];
  });
  return { add: plan.tasks.filter((task) => !byId.has(task.key)), change, ...computeRemovals(plan, earlier, backlog) };
}

function computeRemovals(
  plan: PlannerOutput,
  earlier: readonly PreviousTask[],
  backlog: readonly ExistingTask[],
): Pick<PlanRevision, "remove" | "notes"> {
  const requestedIds = new Set(plan.remove.map((id) => id.toLowerCase()));
  const obsolete = earlier.filter(({ task, done }) => requestedIds.has(task.key.toLowerCase()) && !done);
  const removableIds = new Set(obsolete.filter(({ frozen }) => !frozen).map(({ task }) => task.key));
  const graph = new Map(backlog.map((task) => [task.id, task.dependsOn]));
  for (const task of plan.tasks) graph.set(task.key, task.dependsOn);
  const remainingIds = [...graph.keys()].filter(
    (id) => !removableIds.has(id) || plan.tasks.some((task) => task.key === id),
  );
  const needed = collectReachable(remainingIds, graph);
  const getKeepReason = ({ task, frozen }: PreviousTask): string | undefined =>
    frozen ?? (needed.has(task.key) ? "is needed by another task" : undefined);
  return {
    remove: obsolete.filter((entry) => !getKeepReason(entry)).map(({ task }) => task),
    notes: obsolete
      .filter(getKeepReason)
      .map((entry) => `${entry.task.key} is no longer asked for, but it ${getKeepReason(entry)}, so it stays.`),
  };
}

const FIELDS = [
  "title",
  "description",
  "phase",
  "priority",
  "complexity",
  "size",
  "fileScope",
  "steps",
  "criteria",
  "dependsOn",
  "covers",
] as const;

/** What differs in a task, as "- field: old" and "+ field: new" lines. */
export function diffTaskFields(before: PlannedTask, after: PlannedTask): string[] {
  return FIELDS.flatMap((field) => {
    const [old = [], current = []] = [before, after].map((task) =>
      [task[field]].flat().join("\n").split("\n").filter(Boolean),
    );
    return [
      ...old.filter((value) => !current.includes(value)).map((value) => `- ${field}: ${value}`),
      ...current.filter((value) => !old.includes(value)).map((value) => `+ ${field}: ${value}`),
    ];
  });
}
