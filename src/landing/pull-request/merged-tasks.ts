import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { isAncestor } from "../../git/objects.js";
import { exportPaths, getTreeId } from "../../git/trees.js";
import { createTask } from "../../tasks/render.js";
import type { Task } from "../../tasks/task.js";
import type { PullRequestContext } from "./context.js";
import { deleteTaskBranch, reportMerge, waitForMergeCommit } from "./merge.js";
import { listStoredTaskIds, PullRequestStateStore } from "./state-store.js";

/** How long a tracker's search may still list a closed ticket. One that is listed later has been reopened. */
const TRACKER_LAG_MS = 120_000;

/** Returns `tasks`, marking as done those that are merged although their source still has them open. */
export async function markMergedTasksDone(context: PullRequestContext, tasks: Task[]): Promise<Task[]> {
  const unfinished = tasks.filter((task) => task.state !== "done");
  const done = await listTasksDoneAtTip(context, unfinished);
  const listed = new Map(tasks.map((task) => [task.id, task]));
  // A tracker omits closed tickets, but the batch may not have recorded them as done yet.
  const unlistedTasks: Task[] = [];
  for (const id of listStoredTaskIds(context.stateDirectory)) {
    const task = listed.get(id) ?? createTask({ id, title: id, file: "", archived: true });
    if (task.state === "done" || !(await reconcileMergedPullRequest(context, task, listed.has(id)))) continue;
    done.add(id);
    if (!listed.has(id)) unlistedTasks.push(task);
  }
  return [...tasks, ...unlistedTasks].map((task) =>
    done.has(task.id) ? { ...task, state: "done", reason: undefined } : task,
  );
}

/** Task files record completion in the merged commit, which the user's checkout does not have until they pull. */
async function listTasksDoneAtTip(context: PullRequestContext, tasks: Task[]): Promise<Set<string>> {
  const { repo, source } = context;
  const paths = tasks.length > 0 ? source.paths(tasks) : [];
  if (paths.length === 0) return new Set();
  const tip = await context.tip().catch(context.lastTip);
  // If HEAD contains the tip, a task that is open in the checkout has been reopened.
  if (await isAncestor(repo, tip, "HEAD")) return new Set();
  using scratchDirectory = mkdtempDisposableSync(join(tmpdir(), "orch-tip-"));
  const tasksAtTip = await context.readTasks(await exportPaths(repo, tip, paths, scratchDirectory.path));
  return new Set(tasksAtTip.filter((task) => task.state === "done").map((task) => task.id));
}

/**
 * Reports a pull request that the user merged, or that an earlier run failed to report. Returns whether `task` is
 * done.
 */
async function reconcileMergedPullRequest(context: PullRequestContext, task: Task, listed: boolean): Promise<boolean> {
  const { repo, host, source } = context;
  const stateStore = new PullRequestStateStore(context.stateDirectory, task.id);
  const { number, reported, merging, verified } = stateStore.entry;
  if (reported && !listed) return true;
  if (reported && source.merged) return Date.now() - reported.at < TRACKER_LAG_MS;
  if (reported) return !(await isAncestor(repo, reported.commit, "HEAD"));
  const pull = number ? await host.read(number) : undefined;
  if (pull?.state !== "merged") return false;
  const commit = await waitForMergeCommit(context, pull);
  // The landing has yet to verify what its own merge gave.
  if (merging && (await getTreeId(repo, commit)) !== verified?.tree) return false;
  await reportMerge(context, task, stateStore, { commit, url: pull.url });
  await deleteTaskBranch(context, stateStore, pull);
  return true;
}
