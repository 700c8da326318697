import { rmSync } from "node:fs";
import { join } from "node:path";
import { groupReservationsByTask } from "../../authoring/dev/branch.js";
import { writeFile } from "../../authoring/file-transaction.js";
import { withNamespace } from "../../git/lanes.js";
import type { Repo } from "../../git/repo.js";
import {
  type Reservations,
  releaseLocally,
  releaseRemotely,
  reserveLocally,
  reserveRemotely,
} from "../../git/reservations.js";
import { acquireLock, getLiveOwner } from "../../journal/owner.js";
import { readBatch } from "../../journal/read.js";
import { listTasks } from "../../journal/state.js";
import { readText } from "../../support/files.js";
import type { Task } from "../../tasks/task.js";

/** Stored with a reservation, so that resuming it does not repeat the research. */
export interface PreparedBrief {
  brief?: string;
  /** An ad-hoc task, which no source holds. */
  adhoc?: Task;
}

export interface Reservation {
  branch: string;
  channel: string;
  /** The channel's store. */
  store: string;
  /** Present if an earlier `orch dev` in this repository created the reservation. */
  earlier?: PreparedBrief;
  /** Whether this run also created the branch on origin. */
  pushed?: boolean;
  /** Releases the process lock and keeps the branch, so that another process can resume the task. */
  unlock(): void;
}

const STATE_FILE = "claim.json";
export const getChannelName = (branch: string): string => branch.replace("/", "-");
const getStoreDirectory = (repo: Repo, branch: string): string => withNamespace(repo, getChannelName(branch)).store;

export const savePreparedBrief = ({ store }: Reservation, prepared: PreparedBrief): void =>
  writeFile(store, STATE_FILE, JSON.stringify(prepared));

function readPreparedBrief(repo: Repo, branch: string): PreparedBrief | undefined {
  const text = readText(join(getStoreDirectory(repo, branch), STATE_FILE));
  return text === undefined ? undefined : JSON.parse(text);
}

/** Finds the local branch that `orch dev` created for the task in this repository. */
export const findOwnedBranch = (
  repo: Repo,
  tasks: readonly Task[],
  { id }: Task,
  reservations: Reservations,
): string | undefined =>
  groupReservationsByTask(tasks, reservations.local)
    .get(id)
    ?.find((branch) => readPreparedBrief(repo, branch));

/** The lock covers the research, before a batch holds the channel. */
function lockReservation(repo: Repo, branch: string): Reservation | undefined {
  const store = getStoreDirectory(repo, branch);
  const lock = getLiveOwner(store) ? undefined : acquireLock(join(store, "dev"));
  return lock && { branch, channel: getChannelName(branch), store, unlock: lock.release };
}

/** Locks an existing reservation of this repository. Returns undefined if another process holds it. */
export function resumeReservation(repo: Repo, branch: string): Reservation | undefined {
  const reservation = lockReservation(repo, branch);
  return reservation && { ...reservation, earlier: readPreparedBrief(repo, branch) };
}

/** Creates `branch`, also on origin if `shouldPush`. Returns undefined if another process reserved it first. */
export async function createReservation(
  repo: Repo,
  branch: string,
  shouldPush: boolean,
  say: (text: string) => void,
): Promise<Reservation | undefined> {
  const reservation = lockReservation(repo, branch);
  if (!reservation) return undefined;
  let isAcquired = false;
  try {
    if (!(await reserveLocally(repo, reservation.branch))) return undefined;
    savePreparedBrief(reservation, {});
    const remote = shouldPush ? await reserveRemotely(repo, reservation.branch) : undefined;
    if (typeof remote === "object") say(`The claim holds only on this machine: ${remote.refused}.`);
    isAcquired = remote !== "lost";
    if (!isAcquired) await releaseReservation(repo, reservation);
    return isAcquired ? { ...reservation, pushed: remote === "won" } : undefined;
  } finally {
    if (!isAcquired) reservation.unlock();
  }
}

/** Deletes the reservation's branches. Returns false if one cannot be deleted. */
export async function releaseReservation(repo: Repo, { branch, store, pushed }: Reservation): Promise<boolean> {
  if (!(await releaseLocally(repo, branch))) return false;
  rmSync(join(store, STATE_FILE), { force: true });
  return !pushed || releaseRemotely(repo, branch);
}

/** Whether `orch dev` made the branch here, and its work has been neither integrated nor merged. */
export function isReservationPending(repo: Repo, branch: string): boolean {
  if (!readPreparedBrief(repo, branch) || isReservationIntegrated(repo, branch)) return false;
  const batch = readBatch(getStoreDirectory(repo, branch));
  return batch?.landing !== "pull-request" || listTasks(batch).some(({ state }) => state !== "done");
}

/** Whether the batch of the reservation `branch` has been integrated. */
export const isReservationIntegrated = (repo: Repo, branch: string): boolean =>
  readBatch(getStoreDirectory(repo, branch))?.integrated !== undefined;
