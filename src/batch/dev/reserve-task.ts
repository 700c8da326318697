import { getReservationBranch } from "../../authoring/dev/branch.js";
import { InputError, isError } from "../../support/errors.js";
import type { Task } from "../../tasks/task.js";
import type { DevBacklog } from "./backlog.js";
import {
  createReservation,
  findOwnedBranch,
  isReservationIntegrated,
  type Reservation,
  releaseReservation,
  resumeReservation,
} from "./reservation.js";

/** Returns `selectedTask` if it is set, and otherwise all ready tasks in order. */
export function listCandidateTasks(devBacklog: DevBacklog): Task[] {
  const { selectedTask, availability, project, tasks, reservations } = devBacklog;
  if (!selectedTask) return availability.filter(({ blockedReason }) => !blockedReason).map(({ task }) => task);
  const entry = availability.find(({ task }) => task === selectedTask);
  if (!entry) throw new InputError(`${selectedTask.id} is ${selectedTask.state === "done" ? "done" : "archived"}.`);
  const { blockedReason } = entry;
  if (
    !blockedReason ||
    blockedReason === `is claimed by ${findOwnedBranch(project.repo, tasks, selectedTask, reservations)}`
  )
    return [selectedTask];
  throw new InputError(`${selectedTask.id} ${blockedReason}\n  orch dev --list shows what is ready.`);
}

/** Reserves the first available candidate, or resumes this repository's reservation of `selectedTask`. */
export async function reserveNextTask(
  devBacklog: DevBacklog,
  shouldPush: boolean,
  say: (text: string) => void,
): Promise<{ task: Task; reservation: Reservation } | undefined> {
  const { project, tasks, reservations, problems, selectedTask } = devBacklog;
  const { repo } = project;
  for (const task of listCandidateTasks(devBacklog)) {
    const errors = problems.filter((problem) => isError(problem) && problem.task === task.id);
    if (errors.length > 0) throw new InputError(errors);
    const ownedBranch = findOwnedBranch(repo, tasks, task, reservations);
    const earlier = ownedBranch ? resumeReservation(repo, ownedBranch) : undefined;
    if (earlier && !isReservationIntegrated(repo, earlier.branch)) return { task, reservation: earlier };
    // An ad-hoc request can be repeated after its first result was integrated.
    if (earlier)
      await releaseReservation(repo, { ...earlier, pushed: reservations.remote.includes(earlier.branch) }).finally(
        earlier.unlock,
      );
    const reservation = await createReservation(
      repo,
      getReservationBranch(task, reservations.isPrefixTaken),
      shouldPush,
      say,
    );
    if (reservation) return { task, reservation };
  }
  if (selectedTask)
    throw new InputError(`${selectedTask.id} is being worked on elsewhere.\n  orch dev --list shows what is ready.`);
  return undefined;
}
