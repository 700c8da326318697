import { formatChecklist } from "../markdown/format.js";
import { formatTable } from "../markdown/table.js";
import { toSingleLine } from "../support/text.js";
import { formatStepHeading } from "./render.js";
import type { Step, Task } from "./task.js";

/** An empty table in Taskplane's style, where each delimiter is as wide as its padded header cell. */
const formatEmptyTable = (...header: string[]): string => formatTable(header, [], (name) => name.length + 2);

export const REVIEWS_TABLE = formatEmptyTable("#", "Type", "Step", "Verdict", "File");

/** A step without a checkbox would count as complete before it started, so one is always added. */
export const formatStepChecklist = ({ number, name, items }: Omit<Step, "scripts">): string =>
  formatChecklist(items.length > 0 ? items : [name || `Step ${number}`]);

export const formatStatusStep = (step: Step): string =>
  `${formatStepHeading(step)}\n**Status:** ⬜ Not Started\n\n${formatStepChecklist(step)}`;

export const getStatusSteps = (task: Task): Step[] =>
  task.steps.length > 0 ? task.steps : [{ number: "1", name: task.title, items: task.criteria, scripts: [] }];

/** Renders the initial STATUS.md. It contains no date, so the output is deterministic. */
export function renderInitialStatus(task: Task): string {
  const header = `# ${task.id}: ${toSingleLine(task.title)} — Status

**Current Step:** Not Started
**Status:** 🔵 Ready for Execution
**Last Updated:** never
**Review Level:** ${task.reviewLevel}
**Review Counter:** 0
**Iteration:** 0
**Size:** ${task.size}`;
  const parts = [
    header,
    ...getStatusSteps(task).map(formatStatusStep),
    `## Reviews\n\n${REVIEWS_TABLE}`,
    `## Discoveries\n\n${formatEmptyTable("Discovery", "Disposition", "Location")}`,
    `## Execution Log\n\n${formatEmptyTable("Timestamp", "Action", "Outcome")}`,
    "## Blockers\n\n*None*",
    "## Notes",
  ];
  return `${parts.join("\n\n---\n\n")}\n`;
}
