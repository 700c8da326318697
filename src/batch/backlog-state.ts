import { getLandedTaskCommits } from "../git/history.js";
import { resolveCommit } from "../git/objects.js";
import { getBranchRef, getCurrentBranch } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { readBatch } from "../journal/read.js";
import type { Batch } from "../journal/state.js";
import { createPlan, type Plan, type PlanRequest } from "../plan/plan.js";
import { selectTargets } from "../plan/select.js";
import { loadBacklog, type SourceChoice } from "../project/backlog.js";
import type { CommandContext } from "../project/command-context.js";
import { openProject, type Project } from "../project/project.js";
import { addTargetAreas } from "../project/target-areas.js";
import { InputError, type Problem } from "../support/errors.js";
import type { Task } from "../tasks/task.js";
import { getLandingMode } from "./landing/mode.js";
import { findPreviousBatch } from "./start/previous-batch.js";
import { getBacklogName } from "./stored-input.js";

export interface BacklogStateArgs extends SourceChoice {
  targets?: string[];
  /** Omits the prompts of tasks that have no task folder. */
  showOnly?: boolean;
}

/** The backlog as a run would find it now. */
export interface BacklogState {
  project: Project;
  source: string;
  /** Those that have landed on an orch branch that is not integrated yet are done here. */
  tasks: Task[];
  /** From the config and the source. */
  problems: Problem[];
  /** The latest batch that was run from the branch that is checked out. */
  batch?: Batch;
  /** The IDs of the tasks that are on `orchBranch` and not integrated. */
  landed: ReadonlySet<string>;
  orchBranch?: string;
  plan(request?: Partial<PlanRequest>): Plan;
  /** The tasks that the targets name, in whatever state. */
  selected(): Task[];
}

export async function readBacklogState(
  args: BacklogStateArgs,
  context: Pick<CommandContext, "cwd" | "env">,
): Promise<BacklogState> {
  const { targets = [] } = args;
  const project = addTargetAreas(await openProject(context), targets, context.cwd);
  const backlog = await loadBacklog(project, args);
  const latest = await readLatestWork(project.repo, getBacklogName(backlog.source.name, backlog.tasks));
  // A branch that was squashed into the user's is no ancestor of it, but its tasks are done there.
  const integrated = new Set(backlog.tasks.filter(({ state }) => state === "done").map(({ id }) => id));
  const landed = new Set([...latest.landed].filter((id) => !integrated.has(id)));
  const tasks = backlog.tasks.map(
    (task): Task => (landed.has(task.id) ? { ...task, state: "done", reason: undefined } : task),
  );
  const location = { root: project.repo.root, cwd: context.cwd };
  return {
    project,
    source: backlog.source.name,
    tasks,
    ...latest,
    landed,
    problems: [...backlog.problems.filter(({ task }) => !landed.has(task ?? "")), ...latest.problems],
    plan: (request) => createPlan(tasks, { targets, lanes: project.config.lanes, ...location, ...request }),
    selected() {
      const { selected, problems } = selectTargets(tasks, targets, location);
      if (problems.length > 0) throw new InputError(problems);
      return tasks.filter((task) => selected.has(task));
    },
  };
}

async function readLatestWork(
  repo: Repo,
  backlog: string,
): Promise<Pick<BacklogState, "batch" | "landed" | "orchBranch" | "problems">> {
  const emptyResult = { landed: new Set<string>(), problems: [] };
  try {
    const latest = readBatch(repo.store);
    if (!latest) return emptyResult;
    const branch = await getCurrentBranch(repo);
    const previousBatch = findPreviousBatch(repo.store, getLandingMode({ landing: "branch" }), backlog, branch, latest);
    const batch = latest.workingBranch === branch && latest.backlog === backlog ? latest : previousBatch;
    if (!previousBatch || previousBatch.integrated) return { ...emptyResult, batch };
    // The branch, not the journal: it also holds the tasks of the batches that this one continued.
    const [tip, head] = await Promise.all([
      resolveCommit(repo, getBranchRef(previousBatch.branch)),
      resolveCommit(repo, "HEAD"),
    ]);
    const ids = tip && head ? [...(await getLandedTaskCommits(repo, head, tip)).keys()] : [];
    return { batch, landed: new Set(ids), orchBranch: previousBatch.branch, problems: [] };
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return { ...emptyResult, problems: error.problems.map((problem) => ({ ...problem, severity: "warning" })) };
  }
}

/** The message that replaces an empty table. */
export const formatEmptyBacklog = ({ project, source }: BacklogState): string =>
  source === "folders"
    ? `There are no tasks in ${project.config.areas.map(({ path }) => path).join(", ")}. Write one with: orch new "Title"`
    : `The source ${source} has no tasks.`;
