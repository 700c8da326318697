import { findBatch, findFirstBatch, NO_BATCH_MESSAGE } from "../../batch/find-batch.js";
import { type LaneSession, listLaneSessions } from "../../batch/sessions.js";
import { openRepo } from "../../git/repo.js";
import { formatStatus } from "../../reports/batch-text.js";
import { createStatusData, type StatusData } from "../../reports/status-data.js";
import { formatColumns, toSingleLine } from "../../support/text.js";
import type { CommandContext, CommandReply } from "../command.js";

export interface StatusArgs {
  watch?: boolean;
  batch?: string;
}

export async function handleStatusCommand(
  args: StatusArgs,
  context: CommandContext,
): Promise<CommandReply<StatusData>> {
  const handle = args.batch
    ? await findBatch(context, { batch: args.batch })
    : findFirstBatch(await openRepo(context.cwd, context.env));
  if (!handle) return { data: createStatusData(undefined), text: NO_BATCH_MESSAGE };
  let { batch } = handle;
  if (args.watch) {
    const { followProgress } = await import("../../batch/follow.js");
    batch = await followProgress(handle.repo, batch.id, context, { since: Date.now() });
  }
  return { data: createStatusData(batch), text: formatStatus(batch, Date.now()) };
}

export async function handleSessionsCommand(
  _args: object,
  context: CommandContext,
): Promise<CommandReply<{ sessions: LaneSession[] }>> {
  const handle = findFirstBatch(await openRepo(context.cwd, context.env));
  const lanes = handle ? listLaneSessions(handle) : [];
  const rows = lanes.map(({ lane, id, activity, place: location }) => [
    `lane ${lane}`,
    id,
    toSingleLine(activity),
    location,
  ]);
  return { data: { sessions: lanes }, text: formatColumns(rows) || "No lane is in use." };
}
