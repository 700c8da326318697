import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { escapeInline } from "../../markdown/escape.js";
import { formatTable } from "../../markdown/table.js";
import { readText } from "../../support/files.js";
import { truncateText } from "../../support/text.js";
import { computeCoverage, formatCoveredBy, isGap } from "./coverage.js";
import { computePlanWaves } from "./parallelize.js";
import { type PlanRecord, RECORDS_DIRECTORY } from "./record.js";

const GENERATED_MARKER = "<!-- Written by orch create-tasks";

/** Returns the existing generated overview, or else the first unused path. It never returns a user's file. */
export function findOverviewFile(root: string, area?: string): string {
  const candidatePaths = [
    ...(existsSync(join(root, "ai-docs")) ? ["ai-docs/todos/task-master.md", "ai-docs/todos/overview.md"] : []),
    ...(area ? [posix.join(area, "OVERVIEW.md")] : []),
  ];
  return (
    candidatePaths.find((file) => readText(join(root, file))?.startsWith(GENERATED_MARKER)) ??
    candidatePaths.find((file) => !existsSync(join(root, file))) ??
    `${RECORDS_DIRECTORY}/OVERVIEW.md`
  );
}

const escapeText = (text: string): string => escapeInline(text).replaceAll("|", "\\|");

const formatEscapedTable = (header: string[], rows: (string | number)[][]): string =>
  formatTable(
    header,
    rows.map((cells) => cells.map((cell) => escapeInline(String(cell)))),
  );

export const renderOverview = (records: readonly PlanRecord[]): string =>
  `${[`${GENERATED_MARKER}, which replaces it on every run. For each task's state, run: orch list -->`, ...records.map(renderPlan)].join("\n\n")}\n`;

function renderPlan(record: PlanRecord): string {
  const tasks = record.tasks.map(({ task }) => task);
  const coverage = computeCoverage(record.requirements, tasks);
  const gaps = coverage.filter(isGap).map(({ id, text }) => `- ${escapeText(`${id}: ${text}`)}`);
  return [
    `# ${escapeText(record.title)}`,
    `Planned from: ${escapeText(truncateText(record.document, 200))}`,
    "## Tasks",
    formatEscapedTable(
      ["ID", "Title", "Phase", "Priority", "Complexity", "Size", "Depends on"],
      tasks.map((task) => [
        task.key,
        task.title,
        task.phase,
        task.priority,
        task.complexity,
        task.size,
        task.dependsOn.join(", "),
      ]),
    ),
    "## Waves",
    computePlanWaves(tasks)
      .map((wave, index) => `${index + 1}. ${wave.join(", ")}`)
      .join("\n") || "None.",
    "## Coverage",
    formatEscapedTable(
      ["Requirement", "Text", "Covered by"],
      coverage.map((row) => [row.id, row.text, formatCoveredBy(row)]),
    ),
    "## Gaps",
    gaps.join("\n") || "None.",
  ].join("\n\n");
}
