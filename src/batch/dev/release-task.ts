import { groupReservationsByTask } from "../../authoring/dev/branch.js";
import { getLandedTaskCommits } from "../../git/history.js";
import { releaseRemotely } from "../../git/reservations.js";
import { InputError } from "../../support/errors.js";
import type { Task } from "../../tasks/task.js";
import type { DevBacklog } from "./backlog.js";
import { findOwnedBranch, releaseReservation, resumeReservation } from "./reservation.js";

export interface ReleaseResult {
  /** The deleted branches. */
  released: string[];
  /** For each branch that was not deleted, a message with the reason. */
  kept: string[];
}

/** Deletes the reservation branches of `task`, except those that hold unintegrated work. */
export async function releaseTask(
  { project: { repo }, tasks, reservations }: DevBacklog,
  task: Task,
): Promise<ReleaseResult> {
  const ownedBranch = findOwnedBranch(repo, tasks, task, reservations);
  const reservation = ownedBranch ? resumeReservation(repo, ownedBranch) : undefined;
  if (ownedBranch && !reservation) throw new InputError(`${task.id} is being worked on. Stop that first: orch abort`);
  const released: string[] = [];
  const kept = (groupReservationsByTask(tasks, reservations.local).get(task.id) ?? [])
    .filter((branch) => branch !== ownedBranch)
    .map((branch) => `${branch} stays: orch dev did not make it.`);
  try {
    if (reservation && (await getLandedTaskCommits(repo, "HEAD", `refs/heads/${ownedBranch}`)).size > 0) {
      throw new InputError(
        `${ownedBranch} holds finished work. Bring it in with "orch integrate ${ownedBranch}", or delete the branch yourself.`,
      );
    }
    if (reservation && (await releaseReservation(repo, reservation))) released.push(reservation.branch);
    else if (reservation) kept.push(`${ownedBranch} stays: it is checked out.`);
  } finally {
    reservation?.unlock();
  }
  for (const branch of groupReservationsByTask(tasks, reservations.remote).get(task.id) ?? []) {
    if (await releaseRemotely(repo, branch)) released.push(`origin/${branch}`);
    else kept.push(`origin/${branch} stays: it holds commits that you lack, or origin would not delete it.`);
  }
  return { released, kept };
}
