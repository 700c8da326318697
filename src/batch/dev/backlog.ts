import { createAdhocTask } from "../../authoring/dev/adhoc.js";
import { groupReservationsByTask } from "../../authoring/dev/branch.js";
import { listTaskAvailability, selectTask, type TaskAvailability } from "../../authoring/dev/select.js";
import { readTaskOwners } from "../../authoring/dev/task-owners.js";
import { getLandedTaskCommits } from "../../git/history.js";
import { type Reservations, readReservations } from "../../git/reservations.js";
import { loadBacklog, type SourceChoice } from "../../project/backlog.js";
import type { Project } from "../../project/project.js";
import type { OpenBacklog } from "../../sources/index.js";
import { InputError, isError } from "../../support/errors.js";
import type { Task } from "../../tasks/task.js";
import { isReservationIntegrated } from "./reservation.js";

/** The backlog with the reservations and the availability of each task. */
export interface DevBacklog extends OpenBacklog {
  project: Project;
  reservations: Reservations;
  availability: TaskAvailability[];
  /** The task that the user named or described. */
  selectedTask?: Task;
  /** The description of an ad-hoc task. */
  request: string;
}

export async function loadDevBacklog(
  project: Project,
  args: SourceChoice & { task?: string },
  request: string,
): Promise<DevBacklog> {
  const { repo } = project;
  const [backlog, reservations] = await Promise.all([loadBacklog(project, args), readReservations(repo)]);
  const backlogErrors = backlog.problems.filter((problem) => isError(problem) && problem.task === undefined);
  if (backlogErrors.length > 0) throw new InputError(backlogErrors);
  const adhoc = request ? createAdhocTask(request) : undefined;
  const tasks = adhoc ? [...backlog.tasks, adhoc] : backlog.tasks;
  // IDs are reused across Task Master tags and repeated requests, so integrated reservations are ignored.
  const integrated = new Set(reservations.local.filter((branch) => isReservationIntegrated(repo, branch)));
  const [local = [], remote = []] = [reservations.local, reservations.remote].map((all) =>
    all.filter((name) => !integrated.has(name)),
  );
  const { owners } = await readTaskOwners(repo, tasks, { ...reservations, local, remote });
  for (const [id, [branch = ""]] of groupReservationsByTask(
    tasks.filter(({ state }) => state !== "done"),
    reservations.local,
  )) {
    if ((await getLandedTaskCommits(repo, "HEAD", `refs/heads/${branch}`)).has(id))
      owners.set(id, `is done; bring it in with: orch integrate ${branch}`);
  }
  const selectedTask = adhoc ?? (args.task === undefined ? undefined : selectTask(tasks, args.task));
  return {
    ...backlog,
    tasks,
    project,
    reservations,
    availability: listTaskAvailability(tasks, owners),
    selectedTask,
    request,
  };
}
