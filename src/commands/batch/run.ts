import type { BatchOptions } from "../../batch/request.js";
import type { StatusData } from "../../reports/status-data.js";
import type { CommandContext, CommandReply } from "../command.js";
import { parseWatchdogArgs, runBatch, type WatchdogArgs } from "./launch.js";

export interface RunArgs extends BatchOptions, WatchdogArgs {
  targets?: string[];
  detach?: boolean;
  withDeps?: boolean;
  next?: boolean;
  stopAfterTask?: string;
  requestStop?: boolean;
  resume?: boolean;
}

export async function handleRunCommand(args: RunArgs, context: CommandContext): Promise<CommandReply<StatusData>> {
  const { watchdog, interval, maxRestarts, ...runArgs } = args;
  const { targets, detach, withDeps, next, stopAfterTask, requestStop, resume, ...options } = runArgs;
  if (requestStop) return (await import("./control.js")).handlePauseCommand({}, context);
  const request = {
    cwd: context.cwd,
    targets: targets?.length ? targets : ["all"],
    options,
    withDeps,
    next,
    stopAfterTask,
    fresh: resume === false,
  };
  return runBatch(request, context, { detach, watchdog: parseWatchdogArgs({ watchdog, interval, maxRestarts }) });
}
