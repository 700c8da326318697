import { formatChecklist, formatCodeBlock, formatSection, joinBlocks, quoteUnsafeText } from "../markdown/format.js";
import { toSingleLine } from "../support/text.js";
import { formatId, parseLeadingId } from "./id.js";
import type { Dependency, Step, Task } from "./task.js";

/** Creates a task with defaults for every missing or undefined property of `fields`. */
export function createTask(fields: Pick<Task, "id" | "title"> & Partial<Task>): Task {
  const dir = fields.dir ?? `.orch/tasks/${fields.id}`;
  return {
    id: fields.id,
    title: fields.title,
    file: `${dir}/PROMPT.md`,
    line: 1,
    dir,
    size: "M",
    priority: "medium",
    reviewLevel: 2,
    dependencies: [],
    fileScope: [],
    steps: [],
    criteria: [],
    state: "open",
    archived: false,
    expectsChanges: true,
    exclusive: [],
    ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)),
  };
}

export interface PromptText {
  mission: string;
  /** Additional free-text sections, by heading. Empty sections are omitted. */
  sections?: Record<string, string | undefined>;
}

const LEVEL_NAMES = ["None", "Plan Only", "Plan and Code", "Full"];

/** Renders a PROMPT.md for `task`. Free text is escaped, so it cannot set a field, step, dependency or agent. */
export function renderPrompt(task: Task, { mission, sections = {} }: PromptText): string {
  const parts = [
    `# Task: ${formatId(task.id)} — ${toSingleLine(task.title)}`,
    formatHeader(task),
    `## Review Level: ${task.reviewLevel} (${LEVEL_NAMES[task.reviewLevel]})`,
    formatSection("Mission", escapeFreeText(mission)),
    formatSection("Dependencies", task.dependencies.map(formatDependency).join("\n") || "- **None**"),
    ...Object.entries(sections).map(([name, text]) =>
      formatSection(sanitizeSectionName(name), escapeFreeText(text ?? "")),
    ),
    formatSection(
      "File Scope",
      task.fileScope.map((path) => `- \`${toSingleLine(path).replaceAll("`", "")}\``).join("\n"),
    ),
    formatSection("Steps", task.steps.map((each) => formatStep(each, task.agent === "shell")).join("\n\n")),
    formatSection("Completion Criteria", formatChecklist(task.criteria)),
    "---",
    "## Amendments (Added During Execution)",
  ];
  return `${joinBlocks(parts)}\n`;
}

function formatHeader(task: Task): string {
  const fields = {
    Size: task.size,
    Priority: task.priority === "medium" ? undefined : task.priority,
    Complexity: task.complexity?.toString(),
    Agent: task.agent,
    Model: task.model,
    Exclusive: task.exclusive.join(", "),
    "Runs on": task.runsOn,
    Changes: task.expectsChanges ? undefined : "none",
  };
  return Object.entries(fields)
    .flatMap(([name, value]) => (value ? `**${name}:** ${toSingleLine(value).replace(/\*|__/g, "")}` : []))
    .join("\n");
}

/** Headings that the parser interprets. */
const RESERVED =
  /^[^\p{L}]*(?:step\s*\d|steps|amendment|(?:\w+ )?depend|blocked by|files? scope|review level|environment|execution target|metadata|settings|segment|\w+ criteria|quality checklist|definition of done|checklist|to ?do|tasks)/iu;

function sanitizeSectionName(name: string): string {
  const words = toSingleLine(name.replace(/[^\p{L}\p{N} ,/'-]/gu, " "));
  return RESERVED.test(words) ? `Notes on the ${words}` : words;
}

/** A paragraph or simple list line, which the parser does not interpret. */
const SAFE_LINE = /^(?:$|[\p{L}"(]|`[^`]| {0,8}(?:[-*]|\d+\.) (?:\p{L}|`[^`]|\*\*\p{L}))/iu;

/** The parser ignores blockquotes when it reads the task's structure. */
const escapeFreeText = (text: string): string =>
  quoteUnsafeText(text, (line) => SAFE_LINE.test(line) && !/^\W*review\W+level/i.test(line.replace(/[_<]/g, "")));

const formatDependency = ({ id, area, soft }: Dependency): string =>
  `- **${soft ? "Soft" : "Task"}:** ${toSingleLine(area && parseLeadingId(id) === id ? `${area}/${id}` : formatId(id))}`;

export const formatStepHeading = ({ number, name }: Step): string =>
  `### Step ${toSingleLine(number)}: ${toSingleLine(name)}`.trimEnd();

function formatStep(each: Step, shell: boolean): string {
  const scripts = (shell ? each.scripts : []).map((script) => formatCodeBlock(script, "sh"));
  return joinBlocks([formatStepHeading(each), formatChecklist(each.items), ...scripts]);
}
