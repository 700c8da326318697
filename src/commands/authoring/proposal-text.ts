import { computeCoverage, formatCoveredBy, isGap, type RequirementCoverage } from "../../authoring/prd/coverage.js";
import type { Proposal } from "../../authoring/prd/create-proposal.js";
import type { PlanHistory } from "../../authoring/prd/history.js";
import { computePlanWaves } from "../../authoring/prd/parallelize.js";
import { diffTaskFields } from "../../authoring/prd/revise.js";
import type { PlannedTask } from "../../authoring/prd/schema.js";
import { listResultingTasks } from "../../authoring/prd/summary.js";
import { formatColumns, formatCount, truncateToWidth } from "../../support/text.js";

export const formatTaskRows = (tasks: readonly PlannedTask[]): string =>
  formatColumns(
    tasks.map(({ key, title, priority, size, complexity, dependsOn }) => [
      `+ ${key}`,
      truncateToWidth(title, 60),
      priority,
      size,
      `${complexity}/10`,
      dependsOn.length > 0 ? `after ${dependsOn.join(", ")}` : "",
    ]),
  );

export function formatProposal(proposal: Proposal, history: PlanHistory): string {
  const tasks = listResultingTasks(proposal, history);
  const waves = computePlanWaves(tasks);
  const maxWaveSize = Math.max(0, ...waves.map((wave) => wave.length));
  const edits = [
    formatTaskRows(proposal.add),
    ...proposal.change.map(({ before, after }) =>
      [`~ ${after.key}  ${after.title}`, ...diffTaskFields(before, after)].join("\n    "),
    ),
    ...proposal.remove.map(({ key, title }) => `- ${key}  ${title} (to the archive)`),
  ];
  return [
    `${proposal.title}: ${formatCount(tasks.length, "task")} in ${formatCount(waves.length, "wave")}, up to ${maxWaveSize} at once.`,
    edits.filter(Boolean).join("\n") || "No task needs to be added or changed.",
    formatCoverage(computeCoverage(proposal.requirements, tasks)),
    proposal.notes.join("\n"),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function formatCoverage(coverage: readonly RequirementCoverage[]): string {
  const rows = coverage.map((row) => [`  ${row.id}`, truncateToWidth(row.text, 60), formatCoveredBy(row)]);
  const gaps = coverage.filter(isGap).map(({ id, text }) => `Gap: no task covers ${id}: ${text}`);
  return ["Coverage:", formatColumns(rows), ...gaps].join("\n");
}
