import { existsSync } from "node:fs";
import { join } from "node:path";
import { writeFile } from "../../authoring/file-transaction.js";
import { getRelativePath } from "../../authoring/files.js";
import type { Repo } from "../../git/repo.js";
import { addBranchWorktree } from "../../git/reservations.js";
import { listBatchIds } from "../../journal/store.js";
import type { Task } from "../../tasks/task.js";
import type { BatchOptions, RunRequest } from "../request.js";
import type { readCheckout } from "../start/inputs.js";
import { rejectDirtyCheckout } from "../start/start-branch.js";
import type { DevBacklog } from "./backlog.js";
import type { DevOutputMode } from "./output-mode.js";
import { type BriefJob, prepareBrief } from "./prepare-brief.js";
import { getChannelName, type Reservation, releaseReservation, savePreparedBrief } from "./reservation.js";

export interface DevJob extends BriefJob {
  options: BatchOptions;
}

/** Throws for a dirty checkout. The batch checks this too, but only after the reservation and the research. */
export function assertCleanCheckout(
  checkout: Awaited<ReturnType<typeof readCheckout>>,
  { project, source, tasks }: DevBacklog,
): void {
  rejectDirtyCheckout(checkout, [...project.config.areas.map(({ path }) => path), ...source.paths(tasks)]);
}

/** Writes the brief and passes a one-task request to `runBatch`. If no batch starts, a new reservation is released. */
export async function runReservedTask<Result>(
  task: Task,
  reservation: Reservation,
  job: DevJob,
  { ship }: DevOutputMode,
  runBatch: (request: RunRequest) => Promise<Result>,
): Promise<{ result: Result; brief: string }> {
  const { context, options } = job;
  const { branch, channel, store, earlier } = reservation;
  const { id, title } = task;
  const batchCount = listBatchIds(store).length;
  try {
    context.say(`${earlier ? "Continuing" : "Claimed"} ${id} (${title}) on ${branch}.`);
    const prepared = earlier?.brief === undefined ? await prepareBrief(task, job) : earlier;
    savePreparedBrief(reservation, prepared);
    const { adhoc, brief = "" } = prepared;
    if (brief) {
      writeFile(store, "brief.md", `${brief}\n`);
      context.say(`The brief is ${getRelativePath(context.cwd, join(store, "brief.md"))}.`);
    }
    const result = await runBatch({
      cwd: context.cwd,
      targets: [id],
      tasks: adhoc && [adhoc],
      briefs: { [id]: brief },
      fresh: earlier?.brief === undefined,
      branch,
      channel,
      landing: ship ? "pull-request" : undefined,
      options: { ...options, lanes: 1 },
    });
    return { result, brief };
  } catch (error) {
    if (!earlier && listBatchIds(store).length === batchCount) await releaseReservation(job.project.repo, reservation);
    throw error;
  }
}

/** Checks `branch` out in a sibling directory of the repository, unless that directory exists. */
export async function createSiblingWorktree(
  repo: Repo,
  branch: string,
): Promise<{ directory: string; isCreated: boolean }> {
  const directory = `${repo.root}-${getChannelName(branch)}`;
  const isCreated = !existsSync(directory);
  if (isCreated) await addBranchWorktree(repo, branch, directory);
  return { directory, isCreated };
}
