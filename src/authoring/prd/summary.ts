import { computeCoverage, isGap, type RequirementCoverage } from "./coverage.js";
import type { Proposal } from "./create-proposal.js";
import type { PlanHistory } from "./history.js";
import { computePlanWaves } from "./parallelize.js";
import type { PlannedTask } from "./schema.js";

export type TaskSummary = Omit<PlannedTask, "key"> & { id: string };

export interface ProposalSummary {
  tasks: TaskSummary[];
  added: string[];
  changed: string[];
  removed: string[];
  waves: string[][];
  coverage: RequirementCoverage[];
  /** IDs of the requirements that no task covers. */
  gaps: string[];
  notes: string[];
}

/** All tasks of the plan after the proposal is applied. */
export function listResultingTasks({ add, change, remove }: Proposal, { earlier }: PlanHistory): PlannedTask[] {
  const tasks = [...earlier.map(({ task }) => task), ...change.map(({ after }) => after), ...add];
  const byKey = new Map(tasks.map((task) => [task.key, task]));
  for (const { key } of remove) byKey.delete(key);
  return [...byKey.values()];
}

export const summarizeTask = ({ key, ...task }: PlannedTask): TaskSummary => ({ id: key, ...task });

export function summarizeProposal(proposal: Proposal, history: PlanHistory): ProposalSummary {
  const tasks = listResultingTasks(proposal, history);
  const coverage = computeCoverage(proposal.requirements, tasks);
  return {
    tasks: tasks.map(summarizeTask),
    added: proposal.add.map(({ key }) => key),
    changed: proposal.change.map(({ after }) => after.key),
    removed: proposal.remove.map(({ key }) => key),
    waves: computePlanWaves(tasks),
    coverage,
    gaps: coverage.filter(isGap).map(({ id }) => id),
    notes: proposal.notes,
  };
}
