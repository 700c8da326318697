import { isAncestor } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import type { Batch } from "../journal/state.js";
import { getErrorMessage } from "../support/errors.js";
import type { TaskSource } from "../tasks/source.js";
import type { Task } from "../tasks/task.js";

/**
 * Reports to `source` each task of `batch` that is in HEAD but still open. Returns their IDs and any errors. Does nothing
 * once `batch.reported` is set, because an open task has then been reopened.
 */
export async function reportMergedTasks(
  repo: Repo,
  source: TaskSource,
  tasks: readonly Task[],
  batch?: Batch,
): Promise<{ merged: Set<string>; failures: string[] }> {
  const [merged, failures] = [new Set<string>(), [] as string[]];
  if (!batch || batch.reported || !source.merged) return { merged, failures };
  for (const task of tasks.filter(({ state }) => state !== "done")) {
    const commit = batch.tasks[task.id]?.commit;
    if (!commit || !(await isAncestor(repo, commit, "HEAD"))) continue;
    merged.add(task.id);
    await source.merged(task, { commit }).catch((error) => failures.push(`${task.id}: ${getErrorMessage(error)}`));
  }
  return { merged, failures };
}

/** Marks as done the tasks that were merged with plain git, or while their tracker was unavailable. */
export async function syncMergedTasks(repo: Repo, source: TaskSource, tasks: Task[], batch?: Batch): Promise<Task[]> {
  const { merged, failures } = await reportMergedTasks(repo, source, tasks, batch);
  if (failures.length > 0)
    throw new Error(`Tasks that are in your branch could not be marked done:\n${failures.join("\n")}`);
  return tasks.map((task) => (merged.has(task.id) ? { ...task, state: "done" } : task));
}
