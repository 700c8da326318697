import {
  countCheckboxes,
  countTasksByState,
  describeActivity,
  estimateBatchRemainingTime,
  listActiveTasks,
  listRequiredActions,
} from "../../src/journal/selectors.js";
import type { Batch, TaskRecord } from "../../src/journal/state.js";
import { formatColumns, formatDuration, toSingleLine, truncateToWidth } from "../../src/support/text.js";
import { getNextCommand } from "./notifications.js";
import { toSlashCommands } from "./slash-names.js";

/** pi cuts a widget off after ten lines. */
const MAX_ROW_COUNT = 8;
const MAX_ROW_WIDTH = 100;

/** Renders the lines above the editor. Returns none if the batch has stopped and needs no user action. */
export function renderWidget(batch: Batch, now: number): string[] {
  const live = batch.state === "running" || batch.pause?.until !== undefined;
  const next = live ? undefined : getNextCommand(batch);
  if (!live && (!next || batch.integrated || batch.state === "aborted")) return [];
  const hint = next
    ? toSlashCommands(next)
    : `about ${formatDuration(Math.max(60_000, Math.round(estimateBatchRemainingTime(batch, now) / 60_000) * 60_000))} left`;
  const rows = [
    ...formatColumns(listActiveTasks(batch).map(formatLaneRow)).split("\n").filter(Boolean),
    ...(batch.pause?.until === undefined ? [] : [`Waiting: ${toSingleLine(batch.pause.reason)}`]),
    ...listRequiredActions(batch).map(({ id, reason }) =>
      id ? `${id} ${batch.tasks[id]?.state}: ${toSingleLine(reason)}` : toSlashCommands(toSingleLine(reason)),
    ),
  ];
  const more = rows.length > MAX_ROW_COUNT ? [`and ${rows.length - MAX_ROW_COUNT} more`] : [];
  return [
    `Orchard ${batch.state} · ${countTasksByState(batch).done}/${batch.order.length} done · ${hint}`,
    ...[...rows.slice(0, MAX_ROW_COUNT), ...more].map((row) => `  ${truncateToWidth(row, MAX_ROW_WIDTH)}`),
  ];
}

function formatLaneRow(task: TaskRecord): string[] {
  const { ticked, boxes } = countCheckboxes(task);
  return [
    task.id,
    truncateToWidth(toSingleLine(task.title), 30),
    boxes > 0 ? `${ticked}/${boxes}` : "",
    toSingleLine(describeActivity(task)),
  ];
}
