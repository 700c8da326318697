import type { Project } from "../../project/project.js";
import { formatProblem, InputError } from "../../support/errors.js";
import { formatCount, formatList } from "../../support/text.js";
import type { BatchStartPlan } from "./plan-start.js";

export const usesLocalLanes = ({ request }: BatchStartPlan, { config }: Project): boolean =>
  (request.options.temporal ?? config.temporal) === undefined;

/** Returns the warnings and notes about `plan` that the user sees before the batch starts. */
export function listPlanNotes(plan: BatchStartPlan, project: Project): string[] {
  const { selection, settings, batch, previousBatch, branchState, branch } = plan;
  const notes = selection.warnings.map(formatProblem);
  if (selection.tasks.length === 0) return notes;
  if (!settings.verify)
    notes.push(
      `Nothing verifies this work${settings.detected.verify ? " until a task adds tests" : ""}: no verify command was found. Set "verify" in orch.config.json, or pass --verify-cmd.`,
    );
  const labelledIds = selection.tasks.flatMap(({ id, runsOn }) => (runsOn ? id : []));
  if (labelledIds.length > 0 && usesLocalLanes(plan, project))
    notes.push(`With no --temporal, "Runs on" has no effect: ${formatList(labelledIds)} will run here.`);
  if (!batch && previousBatch && branchState)
    notes.push(
      `Continuing with ${branch}, which holds ${formatCount(branchState.landed.size, "task")} that you have not integrated.`,
    );
  return notes;
}

/** Explains why a plan selects no task. Throws an InputError if the backlog is empty. */
export function explainEmptyPlan({ selection, branchState, branch, request }: BatchStartPlan): string {
  if (selection.backlog.size === 0 && !request.loop)
    throw new InputError('There are no tasks here. Get an example with "orch init", or write one with "orch new".');
  return branchState && branchState.landed.size > 0
    ? `Nothing to run: it has all landed on ${branch}. Bring it in with: orch integrate`
    : "Nothing to run: it is all done.";
}
