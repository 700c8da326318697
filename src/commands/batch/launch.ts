import { type LaunchOptions, type LaunchResult, launchBatch } from "../../batch/launch.js";
import type { RunRequest } from "../../batch/request.js";
import { formatEndMessage } from "../../reports/batch-text.js";
import { createStatusData, type StatusData } from "../../reports/status-data.js";
import { InputError } from "../../support/errors.js";
import type { CommandContext, CommandReply } from "../command.js";

export interface WatchdogArgs {
  watchdog?: boolean;
  interval?: number;
  maxRestarts?: number;
}

/** Launches a batch, and formats the result as a command's reply. */
export async function runBatch(
  request: RunRequest,
  context: CommandContext,
  options?: LaunchOptions,
): Promise<CommandReply<StatusData>> {
  return formatLaunchResult(await launchBatch(request, context, options));
}

export function formatLaunchResult(result: LaunchResult): CommandReply<StatusData> {
  const data = createStatusData(result.batch);
  if (result.kind === "followed")
    return { data, text: formatEndMessage(result.batch), exitCode: result.isComplete ? 0 : 1 };
  const hint = result.kind === "detached" ? ["It runs in the background. See how it goes with: orch status"] : [];
  return { data, text: [...result.notes, ...hint].join("\n") };
}

export function parseWatchdogArgs({
  watchdog,
  interval = 5,
  maxRestarts = 10,
}: WatchdogArgs): LaunchOptions["watchdog"] {
  if (!(interval >= 0 && interval <= 86_400)) throw new InputError("--interval takes from 0 to 86400 seconds.");
  return watchdog ? { interval, maxRestarts } : undefined;
}
