import { type BacklogStateArgs, formatEmptyBacklog, readBacklogState } from "../../batch/backlog-state.js";
import { readLearnedEstimates } from "../../batch/duration-history.js";
import { estimateDuration } from "../../plan/estimate.js";
import { formatChain, listHardDependencyIds } from "../../plan/graph.js";
import { listPlanProblems } from "../../plan/plan.js";
import type { Project } from "../../project/project.js";
import { formatProblem, InputError, isError, type Problem } from "../../support/errors.js";
import {
  formatColumns,
  formatCount,
  formatDuration,
  formatList,
  toSingleLine,
  truncateToWidth,
} from "../../support/text.js";
import type { Size } from "../../tasks/task.js";
import type { Handler } from "../command.js";

interface PlanArgs extends BacklogStateArgs {
  withDeps?: boolean;
  lanes?: number;
}

export interface PlanData {
  /** The open tasks that can run. `estimate` is in milliseconds. */
  tasks: { id: string; title: string; size: Size; dependsOn: string[]; estimate: number }[];
  /** The selected tasks that cannot run. `outside` means that `withDeps` would add a task from `needs`. */
  held: { id: string; needs: string[]; reason: string; outside?: boolean; state: "waiting" | "blocked" | "skipped" }[];
  waves: string[][];
  criticalPath: string[];
  /** The expected duration of the batch in milliseconds. */
  estimate: number;
  problems: Problem[];
  lanes: number;
  /** Milliseconds per task by size. Empty until a task has landed in this repository. */
  learned: Partial<Record<Size, number>>;
}

export const handlePlanCommand: Handler<PlanArgs, PlanData> = async (args, context) => {
  const backlog = await readBacklogState(args, context);
  const lanes = await resolveLaneCount(backlog.project, args.lanes);
  const learned = readLearnedEstimates(backlog.project.repo.store);
  const batchPlan = backlog.plan({ lanes, learned, withDeps: args.withDeps });
  const problems = listPlanProblems(batchPlan, backlog.problems);
  if (problems.some(isError)) throw new InputError(problems);

  const tasks = batchPlan.tasks.map((task) => {
    return {
      id: task.id,
      title: task.title,
      size: task.size,
      dependsOn: listHardDependencyIds(task),
      estimate: estimateDuration(task, learned),
    };
  });
  const data: PlanData = {
    tasks,
    held: batchPlan.held.map(({ id, needs, reason, outside, state }) => ({ id, needs, reason, outside, state })),
    waves: batchPlan.waves,
    criticalPath: batchPlan.criticalPath,
    estimate: batchPlan.estimate,
    problems,
    lanes,
    learned,
  };
  const emptyMessage =
    backlog.tasks.length === 0
      ? formatEmptyBacklog(backlog)
      : batchPlan.held.length > 0
        ? "Nothing can run."
        : "Nothing is left to run.";
  const parts = [
    formatWaves(data),
    formatHeldTasks(data),
    problems.map(formatProblem).join("\n"),
    tasks.length > 0 ? formatEstimate(data) : emptyMessage,
  ];
  return { data, text: parts.filter(Boolean).join("\n\n") };
};

/** Validates `lanes` as `run` does. That module is imported only if `lanes` is provided. */
async function resolveLaneCount(project: Project, lanes: number | undefined): Promise<number> {
  if (lanes === undefined) return project.config.lanes;
  return (await import("../../batch/settings.js")).resolveSettings(project, { options: { lanes } }).lanes;
}

function formatWaves({ tasks, waves }: PlanData): string {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  const rows = waves.flatMap((wave, index) =>
    wave.map((id, taskIndex) => {
      const { size = "", title = "", dependsOn = [] } = byId.get(id) ?? {};
      const needs = formatList(
        dependsOn.filter((need) => byId.has(need)),
        3,
      );
      return [
        taskIndex === 0 ? `Wave ${index + 1}` : "",
        id,
        size,
        truncateToWidth(toSingleLine(title), 56),
        needs && `needs ${needs}`,
      ];
    }),
  );
  return formatColumns(rows);
}

function formatHeldTasks({ held }: PlanData): string {
  const lines = held.map(({ id, reason }) => `  ${id} ${toSingleLine(reason)}`);
  const hint = held.some(({ outside }) => outside) ? ["Add --with-deps to include what they need."] : [];
  return lines.length > 0 ? ["Held:", ...lines, ...hint].join("\n") : "";
}

function formatEstimate({ tasks, waves, criticalPath, estimate, lanes, learned }: PlanData): string {
  const basis = learned.M ? "going by earlier batches" : "going by task sizes alone";
  return [
    `${formatCount(tasks.length, "task")} in ${formatCount(waves.length, "wave")}. Each starts as soon as what it needs has landed.`,
    `Critical path: ${formatChain(criticalPath)}`,
    `Estimate: about ${formatDuration(estimate)} on ${formatCount(lanes, "lane")}, ${basis}.`,
  ].join("\n");
}
