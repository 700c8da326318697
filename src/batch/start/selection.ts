import type { Batch } from "../../journal/state.js";
import { estimateDuration, type LearnedEstimates } from "../../plan/estimate.js";
import { Frontier } from "../../plan/frontier.js";
import { createPlan, listPlanProblems } from "../../plan/plan.js";
import { InputError, isError, type Problem } from "../../support/errors.js";
import type { Backlog } from "../../tasks/source.js";
import type { Task } from "../../tasks/task.js";
import { getLandingMode } from "../landing/mode.js";
import type { RunRequest } from "../request.js";
import { listUnfinishedTasks } from "./previous-batch.js";

export interface TaskSelection {
  /** The tasks of the batch, both runnable and held. */
  tasks: Task[];
  /** The IDs that the request's targets select. */
  requestedIds: string[];
  /** Every task of the backlog, by ID. */
  backlog: Map<string, Task>;
  warnings: Problem[];
}

export interface SelectionContext {
  root: string;
  /** The IDs of the tasks that are already on the branch. */
  landed: ReadonlySet<string>;
  /** The IDs of the resumed batch's unfinished tasks. */
  members: readonly string[];
  estimates: LearnedEstimates;
  /** The branches with which `orch dev` has reserved tasks, by task ID. */
  reservations: ReadonlyMap<string, string[]>;
}

/** Selects the tasks for `request`. Throws one InputError with every error that concerns them. */
export function selectTasks(loaded: Backlog, request: RunRequest, context: SelectionContext): TaskSelection {
  const { minReviewLevel } = getLandingMode(request);
  const providedIds = new Set(request.tasks?.map(({ id }) => id));
  const skipped = new Set(request.skip?.map((id) => id.toLowerCase()));
  const tasks = [...loaded.tasks.filter(({ id }) => !providedIds.has(id)), ...(request.tasks ?? [])].map(
    (task): Task => {
      if (context.landed.has(task.id)) return { ...task, state: "done" };
      if (task.state === "open" && skipped.has(task.id.toLowerCase()))
        return { ...task, state: "skipped", reason: "Skipped for this run." };
      const [reservation] = task.state === "open" ? (context.reservations.get(task.id) ?? []) : [];
      if (reservation)
        return {
          ...task,
          state: "blocked",
          reason: `The branch ${reservation} has claimed it. Integrate that, or give it up with: orch dev --release --task ${task.id}`,
        };
      return task.reviewLevel < minReviewLevel ? { ...task, reviewLevel: minReviewLevel } : task;
    },
  );
  const backlog = new Map(tasks.map((task) => [task.id, task]));
  const members = context.members.filter((id) => backlog.has(id));
  const planTargets = (targets: readonly string[]): ReturnType<typeof createPlan> =>
    createPlan(targets.length > 0 ? tasks : [], {
      targets,
      withDeps: request.withDeps,
      lanes: 1,
      root: context.root,
      cwd: request.cwd,
      learned: context.estimates,
    });
  const listTaskIds = (plan: ReturnType<typeof createPlan>): string[] =>
    [...plan.tasks, ...plan.held].map(({ id }) => id);

  const plan = planTargets([...request.targets, ...members]);
  const problems = listPlanProblems(plan, loaded.problems);
  if (problems.some(isError)) throw new InputError(problems.filter(isError));
  const plannedTasks = [...plan.tasks, ...plan.held.flatMap(({ id }) => backlog.get(id) ?? [])];
  const requestedIds =
    members.length > 0 && request.targets.length > 0 ? listTaskIds(planTargets(request.targets)) : listTaskIds(plan);
  if (!request.next) return { tasks: plannedTasks, requestedIds, backlog, warnings: problems };

  const frontier = new Frontier((task) => estimateDuration(task, context.estimates));
  frontier.add(plan.tasks.filter(({ id }) => requestedIds.includes(id)));
  const next = frontier.takeNext();
  return next
    ? {
        tasks: plannedTasks.filter(({ id }) => id === next.id || members.includes(id)),
        requestedIds: [next.id],
        backlog,
        warnings: problems,
      }
    : { tasks: plannedTasks, requestedIds, backlog, warnings: problems };
}

/** Adds the unfinished tasks of `previousBatch` to `selection`, so that they can still be answered and retried. */
export function addUnfinishedTasks(selection: TaskSelection, previousBatch?: Batch): TaskSelection {
  if (!previousBatch || selection.tasks.length === 0) return selection;
  const selected = new Set(selection.tasks.map(({ id }) => id));
  const others = listUnfinishedTasks(previousBatch)
    .flatMap(({ id }) => selection.backlog.get(id) ?? [])
    .filter(({ id, state }) => state === "open" && !selected.has(id));
  return { ...selection, tasks: [...selection.tasks, ...others] };
}
