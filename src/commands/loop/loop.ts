import { createLoopRequest } from "../../batch/loop.js";
import type { BatchOptions } from "../../batch/request.js";
import type { TaskRecord } from "../../journal/state.js";
import { BLOCKED_FILE, isPersistentlyBlocked } from "../../landing/pull-request/blocked-task-store.js";
import type { StatusData } from "../../reports/status-data.js";
import { toSingleLine, truncateText } from "../../support/text.js";
import { runBatch } from "../batch/launch.js";
import type { CommandContext, CommandReply } from "../command.js";
import { type LoopSelectionArgs, parseLoopArguments } from "./arguments.js";

export type LoopArgs = LoopSelectionArgs & BatchOptions & { detach?: boolean };

export async function handleLoopCommand(args: LoopArgs, context: CommandContext): Promise<CommandReply<StatusData>> {
  const { settings: _settings, skip: _skip, unblock: _unblock, detach, ...options } = args;
  const request = await createLoopRequest(parseLoopArguments(args), options, context);
  const reply = await runBatch(request, context, { detach });
  return detach ? reply : { ...reply, text: [reply.text, ...formatBlockedTasks(reply.data.tasks)].join("\n") };
}

/** The progress output has no line for a task that was blocked before the loop started. */
function formatBlockedTasks(tasks: readonly TaskRecord[]): string[] {
  const blocked = tasks.filter(isPersistentlyBlocked);
  if (blocked.length === 0) return [];
  const lines = blocked
    .slice(0, 20)
    .map(({ id, reason }) => `  ${id}: ${truncateText(toSingleLine(reason ?? ""), 200)}`);
  return [`Every loop skips these, as ${BLOCKED_FILE} says, until: orch loop --unblock ID`, ...lines];
}
