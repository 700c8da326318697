import type { JournalEntry, UsageTotals, VerifyRecord } from "../journal/events.js";
import {
  countCheckboxes,
  countTasksByState,
  describeActivity,
  estimateBatchRemainingTime,
  formatPauseReason,
  formatRemedyCommand,
  listRequiredActions,
  listRunnableTasks,
} from "../journal/selectors.js";
import {
  addUsage,
  type Batch,
  countTokens,
  createEmptyUsage,
  getTaskUsage,
  isActive,
  listTasks,
  type TaskRecord,
} from "../journal/state.js";
import {
  formatColumns,
  formatCount,
  formatDuration,
  toSingleLine,
  truncateText,
  truncateToWidth,
} from "../support/text.js";
import { formatBranch, usesPullRequests } from "./landing.js";
import { getBatchWaves } from "./status-data.js";

const VERIFY_LABELS: Record<VerifyRecord["result"], string> = {
  passed: "verify passed",
  flaky: "verify passed, but is flaky: it failed once first",
  failed: "verify failed",
  none: "not verified",
  accepted: "accepted, with verify waived",
  earlier: "done before this batch",
};

const indentText = (text: string): string => truncateText(text.trim(), 1500).replace(/^/gm, "    ");
const formatTaskLabel = (task?: TaskRecord): string => `${task?.id}  ${toSingleLine(task?.title ?? "")}`;

/** Formats `entry` as a progress line. Returns undefined for entries that are not shown to the user. */
export function formatProgressLine(entry: JournalEntry, batch: Batch): string | undefined {
  const task = "id" in entry && entry.id ? batch.tasks[entry.id] : undefined;
  switch (entry.type) {
    case "task.started":
      return `▸ ${formatTaskLabel(task)}  (lane ${entry.lane}${entry.machine ? ` on ${toSingleLine(entry.machine)}` : ""})`;
    case "task.landed":
      return entry.verify === "earlier"
        ? undefined
        : `✓ ${formatTaskLabel(task)}  ${entry.commit.slice(0, 7)}  ${VERIFY_LABELS[entry.verify]}${entry.url ? `  ${entry.url}` : ""}`;
    case "task.stopped":
      return entry.state === "waiting"
        ? undefined
        : `${entry.state === "skipped" ? "-" : "✗"} ${formatTaskLabel(task)}  ${entry.state}\n${indentText(entry.reason)}`;
    case "task.rework":
      return `↻ ${entry.id}  refused (${entry.gate}): ${truncateText(toSingleLine(entry.feedback), 100)}`;
    case "batch.paused":
      return entry.until === undefined ? formatPauseReason(entry.reason) : formatResumeTime(entry.until, entry.reason);
    case "notice":
      return `! ${entry.id ? `${entry.id}  ` : ""}${entry.text}`;
    default:
      return undefined;
  }
}

const formatResumeTime = (until: number, reason: string): string =>
  `Waiting until ${new Date(until).toLocaleString()}, then resuming automatically: ${truncateText(toSingleLine(reason), 300)}`;

export const formatUsage = (spend: UsageTotals): string =>
  countTokens(spend) === 0 && spend.cost === 0
    ? ""
    : `${countTokens(spend).toLocaleString("en")} tokens${spend.cost > 0 ? `, $${spend.cost.toFixed(spend.cost < 1 ? 4 : 2)}` : ""}`;

export function formatBatchSummary(batch: Batch): string {
  const { done, ...others } = countTasksByState(batch);
  const rest = Object.entries(others).flatMap(([state, count]) => (count > 0 ? `, ${count} ${state}` : []));
  const spent = formatUsage(batch.spend);
  return `Batch ${batch.id} ${batch.state}: ${done} of ${formatCount(batch.order.length, "task")} done${rest.join("")}.${spent ? ` Spent ${spent}.` : ""}`;
}

export function formatStartMessage(batch: Batch): string {
  const open = listRunnableTasks(batch);
  const destination = usesPullRequests(batch) ? "by pull request" : `onto ${batch.branch}`;
  return `Running ${formatCount(open.length, "task")} in ${formatCount(batch.lanes, "lane")}, ${destination}.${batch.verify ? ` Verify: ${batch.verify}` : ""}`;
}

/** What to do next. */
function formatNextSteps(batch: Batch): string[] {
  const needs = listRequiredActions(batch).map(({ id, reason, remedies }) =>
    id
      ? `  ${id}: ${batch.tasks[id]?.marked ? "clear the mark in its source, then " : ""}${remedies.map((remedy) => formatRemedyCommand(remedy, id)).join(" | ")}`
      : `  ${reason}${reason.includes("orch resume") ? "" : " To resume: orch resume"}`,
  );
  const canIntegrate =
    countTasksByState(batch).done > 0 && !batch.integrated && batch.state !== "running" && !usesPullRequests(batch);
  return [
    ...(batch.pause?.until === undefined ? [] : [formatResumeTime(batch.pause.until, batch.pause.reason)]),
    ...(needs.length > 0 ? ["Needs you:", ...needs] : []),
    ...(batch.state === "aborted" ? ["The work so far is saved. To resume: orch resume"] : []),
    ...(canIntegrate
      ? [
          `What has landed is on ${batch.branch}. Bring it in with: orch integrate${/^orch[/-]/.test(batch.branch) ? "" : ` ${batch.branch}`}`,
        ]
      : []),
    ...(batch.integrated
      ? [`Integrated into ${batch.integrated.into} as ${batch.integrated.commit.slice(0, 7)}.`]
      : []),
  ];
}

export function formatEndMessage(batch: Batch): string {
  const held = listTasks(batch).filter(({ state, reason }) => state === "waiting" && reason?.startsWith("Waits for"));
  return [
    "",
    ...held.slice(0, 20).map(({ id, reason }) => `· ${id}  ${reason}`),
    formatBatchSummary(batch),
    ...formatNextSteps(batch),
  ].join("\n");
}

function formatTaskDetail(task: TaskRecord): string {
  const { ticked, boxes } = countCheckboxes(task);
  if (isActive(task))
    return `lane ${task.lane}${task.machine ? ` on ${task.machine}` : ""}, ${ticked}/${boxes} boxes, ${describeActivity(task)}`;
  if (task.state === "done") return `${task.commit?.slice(0, 7)}  ${VERIFY_LABELS[task.verify?.result ?? "none"]}`;
  return task.reason ?? "";
}

/** `orch status`. */
export function formatStatus(batch: Batch, now: number): string {
  const waves = getBatchWaves(batch).map((ids) => ids.flatMap((id) => batch.tasks[id] ?? []));
  const formatRow = (task: TaskRecord): string[] => [
    `  ${task.id}`,
    task.state,
    truncateToWidth(toSingleLine(task.title), 40),
    formatUsage(getTaskUsage(task)),
    truncateToWidth(toSingleLine(formatTaskDetail(task)), 200),
  ];
  const lines = formatColumns(waves.flat().map(formatRow)).split("\n").reverse();
  const byRole = new Map<string, UsageTotals>();
  for (const [role, spend] of listTasks(batch).flatMap((task) => Object.entries(task.spend)))
    byRole.set(role, addUsage(byRole.get(role) ?? createEmptyUsage(), spend));
  return [
    formatBatchSummary(batch) +
      (batch.state === "running" ? ` About ${formatDuration(estimateBatchRemainingTime(batch, now))} left.` : ""),
    `Branch: ${formatBranch(batch)}    Verify: ${batch.verify ?? "nothing verifies this work"}`,
    ...(byRole.size > 0
      ? [`By role: ${[...byRole].map(([role, spend]) => `${role} ${formatUsage(spend)}`).join("; ")}`]
      : []),
    ...waves.flatMap((tasks, index) => [`\nWave ${index + 1}`, ...tasks.map(() => lines.pop())]),
    "",
    ...batch.notices.slice(-10).map(({ id, text }) => `! ${id ? `${id}  ` : ""}${text}`),
    ...formatNextSteps(batch),
  ]
    .join("\n")
    .trimEnd();
}
