import { type ExpandOptions, expandTask } from "../../authoring/prd/expand-task.js";
import { MAX_PARTS } from "../../authoring/prd/split.js";
import { summarizeTask, type TaskSummary } from "../../authoring/prd/summary.js";
import { bindPlanner } from "../../batch/planner-session.js";
import { openProject } from "../../project/project.js";
import type { AgentArgs } from "../../project/select-agent.js";
import { InputError } from "../../support/errors.js";
import type { CommandContext, CommandReply } from "../command.js";
import { formatTaskRows } from "./proposal-text.js";

export interface ExpandData {
  id: string;
  parts: TaskSummary[];
  notes: string[];
  applied: boolean;
}

export async function handleExpandCommand(
  args: ExpandOptions & AgentArgs,
  context: CommandContext,
): Promise<CommandReply<ExpandData>> {
  const { numTasks, dryRun } = args;
  if (numTasks !== undefined && !(Number.isInteger(numTasks) && numTasks >= 2 && numTasks <= MAX_PARTS)) {
    throw new InputError(`--num-tasks takes a whole number from 2 to ${MAX_PARTS}.`);
  }
  const project = await openProject(context);
  const withPlanner = bindPlanner({ project, options: args, context });
  const { task, parts, notes, usesSubtasks } = await expandTask(project, args, withPlanner, context.say);
  const outcome = dryRun
    ? "Nothing was written."
    : usesSubtasks
      ? `They are now subtasks of task ${task.id} in ${task.file}.`
      : `${task.id} now waits for these, and checks that they add up.`;
  return {
    data: { id: task.id, parts: parts.map(summarizeTask), notes, applied: !dryRun },
    text: [formatTaskRows(parts), ...notes, outcome].join("\n"),
  };
}
