import { groupReservationsByTask } from "../../authoring/dev/branch.js";
import { listLocalReservations } from "../../git/reservations.js";
import { loadBacklog, type SourceChoice } from "../../project/backlog.js";
import type { CommandContext } from "../../project/command-context.js";
import type { Project } from "../../project/project.js";
import { isReservationPending } from "./reservation.js";

/** Lists the tasks that `orch dev` has reserved here. The loop skips them, to avoid duplicate pull requests. */
export async function listReservedTaskIds(
  project: Project,
  sourceChoice: SourceChoice,
  context: CommandContext,
): Promise<string[]> {
  const { repo } = project;
  const branches = (await listLocalReservations(repo)).filter((branch) => isReservationPending(repo, branch));
  if (branches.length === 0) return [];
  const { tasks } = await loadBacklog(project, sourceChoice);
  const reservations = groupReservationsByTask(tasks, branches);
  const reservedIds = tasks.filter(({ id, state }) => state === "open" && reservations.has(id)).map(({ id }) => id);
  for (const id of reservedIds) {
    context.say(
      `${id} is skipped: orch dev has it on ${reservations.get(id)?.[0]}. To free it: orch dev --release --task ${id}`,
    );
  }
  return reservedIds;
}
