import { escapeInline } from "../markdown/escape.js";
import { formatTable } from "../markdown/table.js";
import type { Problem } from "../support/errors.js";
import { formatDay, formatTime, type IsoDate } from "./clock.js";
import type { LogLine } from "./log.js";
import type { DailyRow } from "./rows.js";

export interface DailyPage {
  day: IsoDate;
  rows: DailyRow[];
  log: LogLine[];
  problems: Problem[];
}

export const STATUS_LABELS: Record<DailyRow["status"], string> = {
  pending: "⏳ Pending",
  running: "🔄 Running",
  completed: "✅ Completed",
  failed: "❌ Failed",
  blocked: "⛔ Blocked",
};

/** The daily file, laid out as task-workflow does it. */
export function renderPage({ day, rows, log, problems }: DailyPage, now: number): string {
  const carried = rows.filter((row) => row.carried);
  const progress = log.map(({ at, event, details }) => [formatTime(at), event, details]);
  const problemRows = problems.map(({ file, line, message }) => [`${file}:${line}`, message]);
  const parts = [
    `# Daily backlog - ${day}`,
    `**Generated**: ${formatDay(now)}T${formatTime(now)}\\\n**Status**: ${day < formatDay(now) ? "🟡 Archived" : "🟢 Active"}`,
    `## 📋 Task List\n\n${formatTaskTable(rows.filter((row) => !row.carried))}`,
    carried.length > 0 && `### 🔄 Migrated from Previous Day\n\n${formatTaskTable(carried)}`,
    `## 📊 Progress Tracking\n\n${formatEscapedTable(["Timestamp", "Event", "Details"], progress)}`,
    `## 📈 Statistics\n\n${formatStatistics(rows)}`,
    problemRows.length > 0 && `## Problems in the Backlog\n\n${formatEscapedTable(["Where", "Problem"], problemRows)}`,
  ];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}

const formatTaskTable = (rows: readonly DailyRow[]): string =>
  formatEscapedTable(
    ["ID", "Task", "Complexity", "Dependencies", "Status", "Batch"],
    rows.map(({ id, title, complexity, dependsOn, status, batch }) => [
      id,
      title,
      complexity.toFixed(1),
      dependsOn.join(", "),
      STATUS_LABELS[status],
      String(batch),
    ]),
  );

const formatEscapedTable = (header: readonly string[], rows: readonly string[][]): string =>
  formatTable(
    header,
    rows.map((cells) => cells.map((cell) => escapeInline(cell) || "-")),
  );

function formatStatistics(rows: readonly DailyRow[]): string {
  const countByStatus = (status: DailyRow["status"]): number => rows.filter((row) => row.status === status).length;
  const metrics = {
    "Total Tasks": rows.length,
    Completed: countByStatus("completed"),
    Running: countByStatus("running"),
    Pending: countByStatus("pending"),
    Failed: countByStatus("failed"),
    Blocked: countByStatus("blocked"),
    "Completion Rate": `${((100 * countByStatus("completed")) / (rows.length || 1)).toFixed(1)}%`,
  };
  return Object.entries(metrics)
    .map(([name, value]) => `- **${name}**: ${value}`)
    .join("\n");
}
