import { isTakeover, listRepositoryWorktrees } from "../../engine/batch/recover.js";
import { type Batch, listTasks } from "../../journal/state.js";
import type { Project } from "../../project/project.js";
import { readLease } from "../../worktrees/lease.js";
import { refreshDailyIfUsed } from "../refresh-daily.js";
import type { RunRequest } from "../request.js";

/** Removes a completed channel's lanes, or refreshes the daily file, before the daemon exits. */
export async function finalizeBatch(project: Project, batch: Batch, request: RunRequest): Promise<void> {
  const { repo } = project;
  // A channel serves one piece of work, and nothing would ever reuse its lanes.
  if (request.channel && listTasks(batch).every(({ state }) => state === "done")) {
    for (const worktree of await listRepositoryWorktrees(repo))
      if (!readLease(worktree) && !isTakeover(worktree)) worktree.remove();
  }
  if (!request.channel) await refreshDailyIfUsed(project);
}
