import { getLandedTaskCommits } from "../../git/history.js";
import { resolveCommit } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { listLocalReservations, type Reservations } from "../../git/reservations.js";
import { readBatch } from "../../journal/read.js";
import { isActive, listTasks } from "../../journal/state.js";
import type { Task } from "../../tasks/task.js";
import { groupReservationsByTask } from "./branch.js";

export interface TaskOwners {
  /** A description of each task's owner, by ID: "is claimed by task/03-reset". */
  owners: Map<string, string>;
  /** IDs of the tasks that have landed but are not integrated. */
  landed: Set<string>;
}

/** Finds the tasks that a batch or a reservation holds. Without `reservations`, only local branches are read. */
export async function readTaskOwners(
  repo: Repo,
  tasks: readonly Task[],
  reservations?: Reservations,
): Promise<TaskOwners> {
  const local = reservations?.local ?? (await listLocalReservations(repo));
  const batch = readBatch(repo.store);
  const result: TaskOwners = { owners: new Map(), landed: new Set() };
  for (const [id, [branch = ""]] of groupReservationsByTask(tasks, [...local, ...(reservations?.remote ?? [])])) {
    result.owners.set(id, `is claimed by ${local.includes(branch) ? "" : "origin/"}${branch}`);
  }
  if (!batch || batch.integrated) return result;
  const isUnfinished = batch.state !== "finished" && batch.state !== "aborted";
  for (const record of isUnfinished ? listTasks(batch) : []) {
    if (isActive(record) || record.state === "waiting")
      result.owners.set(record.id, `is in a batch that is ${batch.state}`);
  }
  const tip = await resolveCommit(repo, `refs/heads/${batch.branch}`);
  for (const id of tip ? (await getLandedTaskCommits(repo, "HEAD", tip)).keys() : []) {
    result.owners.set(id, `is done on ${batch.branch}, which orch integrate brings in`);
    result.landed.add(id);
  }
  return result;
}
