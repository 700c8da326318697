import {
  commitProposal,
  loadPlanningState,
  needsConfirmation,
  obtainProposal,
  type PlanningOptions,
} from "../../authoring/prd/plan-tasks.js";
import { bindPlanner } from "../../batch/planner-session.js";
import { openProject } from "../../project/project.js";
import type { AgentArgs } from "../../project/select-agent.js";
import type { CommandContext, CommandReply } from "../command.js";
import type { CreateTasksData } from "./proposal-replies.js";
import { createAppliedReply, createUnappliedReply, createUpToDateReply } from "./proposal-replies.js";
import { formatProposal } from "./proposal-text.js";

export async function createTasks(
  args: PlanningOptions & AgentArgs,
  context: CommandContext,
): Promise<CommandReply<CreateTasksData>> {
  const project = await openProject(context);
  const state = await loadPlanningState(project, args, context.cwd);
  const { history } = state;
  if (history.record && history.upToDate && !args.force) return createUpToDateReply(history.record, history);

  const proposal = await obtainProposal(state, bindPlanner({ project, options: args, context }), context.say);
  if (args.dryRun) return createUnappliedReply(proposal, history, { shown: false, dryRun: true });

  const shouldConfirm = needsConfirmation(state, proposal);
  if (shouldConfirm && !(await context.confirm?.(`${formatProposal(proposal, history)}\n\nApply these changes?`))) {
    return createUnappliedReply(proposal, history, { shown: context.confirm !== undefined, dryRun: false });
  }
  const { outcome, destination } = await commitProposal(state, proposal);
  return createAppliedReply(outcome, history, destination, { shown: shouldConfirm });
}
