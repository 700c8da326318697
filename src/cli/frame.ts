import type { styleText } from "node:util";
import truncate from "cli-truncate";
import stringWidth from "string-width";
import type { Phase } from "../journal/events.js";
import {
  countCheckboxes,
  countTasksByState,
  describeActivity,
  estimateBatchRemainingTime,
  formatPauseReason,
  getElapsedTime,
  listActiveTasks,
  listRequiredActions,
} from "../journal/selectors.js";
import type { Batch, TaskRecord } from "../journal/state.js";
import { formatUsage } from "../support/amounts.js";
import { formatDuration, toSingleLine } from "../support/text.js";

type TextFormat = Parameters<typeof styleText>[0];

export interface ScreenOptions {
  columns: number;
  rows: number;
  /** `util.styleText`, bound to the output stream. */
  style(format: TextFormat, text: string): string;
}

const MAX_ACTION_LINES = 3;
/** On a narrower terminal, a lane's line omits the task title. */
const MIN_WIDE_COLUMNS = 76;

const PHASE_COLORS = {
  setup: "gray",
  work: "blue",
  review: "magenta",
  verify: "cyan",
  merge: "yellow",
  queue: "gray",
} as const satisfies Record<Phase, TextFormat>;

/** Renders the lanes, required user actions and totals of a batch. The frame fits `screen`, so it can be redrawn. */
export function renderFrame(batch: Batch, now: number, screen: ScreenOptions): string {
  const { style, columns, rows } = screen;
  const actionLines = listRequiredActions(batch).flatMap(({ id, reason, action }) =>
    id
      ? `${style("red", "!")} ${toSingleLine(id)}  ${style("bold", toSingleLine(action))}  ${style("dim", toSingleLine(reason))}`
      : [],
  );
  const footerLines = [
    ...limitLines(actionLines, MAX_ACTION_LINES, "need you"),
    ...formatPause(batch, now).map((line) => style("yellow", line)),
    formatTotals(batch, now, screen),
  ];
  const active = listActiveTasks(batch);
  const idWidth = Math.max(...active.map(({ id }) => stringWidth(toSingleLine(id))));
  const lanes = active.map((task) => formatLane(task, idWidth, now, screen));
  const lines = ["", ...limitLines(lanes, Math.max(1, rows - footerLines.length - 2), "lanes"), ...footerLines];
  return lines.map((line) => truncate(line, columns - 1)).join("\n");
}

function formatLane(task: TaskRecord, idWidth: number, now: number, { style, columns }: ScreenOptions): string {
  const { ticked, boxes } = countCheckboxes(task);
  const color = PHASE_COLORS[task.phase ?? "setup"];
  const details = [
    style(color, toSingleLine(describeActivity(task))),
    ...(columns < MIN_WIDE_COLUMNS ? [] : [style("dim", toSingleLine(task.title))]),
  ];
  return [
    style("dim", String(task.lane).padStart(2)),
    style("bold", padToWidth(toSingleLine(task.id), idWidth)),
    `${formatProgressBar(boxes > 0 ? ticked / boxes : 0, 10, color, style)} ${(boxes > 0 ? `${ticked}/${boxes}` : "").padEnd(5)}`,
    style("dim", formatDuration(getElapsedTime(task, now)).padStart(3)),
    details.join(style("dim", " · ")),
  ].join("  ");
}

function formatTotals(batch: Batch, now: number, { style, columns }: ScreenOptions): string {
  const { done, waiting } = countTasksByState(batch);
  const remainingMs = estimateBatchRemainingTime(batch, now);
  const fields = [
    style("bold", `${done}/${batch.order.length} landed`),
    remainingMs > 0 && `~${formatDuration(remainingMs)} left`,
    formatUsage(batch.spend),
    waiting > 0 && style("dim", `${waiting} waiting`),
    style("dim", `${formatDuration(now - batch.startedAt)} so far`),
  ];
  const ratio = done / Math.max(1, batch.order.length);
  return `${formatProgressBar(ratio, columns < MIN_WIDE_COLUMNS ? 10 : 20, "green", style)}  ${fields.filter(Boolean).join(style("dim", " · "))}`;
}

function formatPause({ pause }: Batch, now: number): string[] {
  if (!pause) return [];
  const reason = toSingleLine(pause.reason);
  if (pause.until === undefined) return [formatPauseReason(reason)];
  return [`Resumes in ${formatDuration(Math.max(0, pause.until - now))}: ${reason}`];
}

/** Uses two different characters, so the bar is readable without colour. It is full only when `ratio` is 1. */
function formatProgressBar(ratio: number, width: number, color: TextFormat, style: ScreenOptions["style"]): string {
  const filledWidth = Math.floor(ratio * width);
  return style(color, "█".repeat(filledWidth)) + style("dim", "░".repeat(width - filledWidth));
}

/** `width` is in terminal columns, of which a CJK character or an emoji takes two. */
const padToWidth = (text: string, width: number): string => text + " ".repeat(width - stringWidth(text));

const limitLines = (lines: string[], maxCount: number, label: string): string[] =>
  lines.length > maxCount
    ? [...lines.slice(0, maxCount - 1), `  and ${lines.length - maxCount + 1} more ${label}`]
    : lines;
