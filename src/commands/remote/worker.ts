import { runWorkerProcess, type WorkerOptions, type WorkerSummary } from "../../batch/worker-process.js";
import { formatCount } from "../../support/text.js";
import type { CommandContext, CommandReply } from "../command.js";

export type WorkerArgs = WorkerOptions;

export async function handleWorkerCommand(
  args: WorkerArgs,
  context: CommandContext,
): Promise<CommandReply<WorkerSummary>> {
  const summary = await runWorkerProcess(args, context);
  return { data: summary, text: `Stopped, after ${formatCount(summary.tasks, "task")}.` };
}
