import { getHeading, type MarkdownLine } from "../../markdown/lines.js";
import { splitTableRow } from "../../markdown/syntax.js";

export type FieldName = keyof typeof FIELD_NAMES;

export interface TableCell {
  /** Without the surrounding markup. */
  value: string;
  line: number;
  /** The file offset of `value`. */
  offset: number;
}

interface Row {
  name: string;
  cell: TableCell;
}

/** The content under one task's heading. */
export interface TaskSection {
  heading: MarkdownLine;
  fields: Partial<Record<FieldName, TableCell>>;
  /** The names of unrecognised rows in the field table. */
  otherFields: string[];
  body: MarkdownLine[];
}

/** A model writes the file in the language of the PRD, and may translate these too. */
const FIELD_NAMES = {
  id: /^id$/,
  title: /^t[ií]t/,
  status: /^(?:statu[st]|stato|estado|état)$/,
  priority: /^priori/,
  complexity: /^[ck]ompl(?:e[xj]|ess)/,
  dependencies: /^(?:d[eéi]pend|abhäng)/,
  phase: /^(?:ph|f)ase$/,
};
const NAMES = Object.keys(FIELD_NAMES) as FieldName[];

export const TASK_HEADING =
  /^\W*(?:(?:sub-?)?(?:task|tarefa|tarea|tâche)|aufgabe)\s+#?(\d+(?:\.\d+)?)\b[\s:.*—–-]*(.*)/i;
const TASKS_HEADING = /^\W*(?:tasks|tarefas|tareas|tâches|aufgaben)\W*$/i;

/** Returns the lines under `## Tasks`, or all lines if that heading is missing. `end` is the first line after them. */
export function findTasksSection(lines: readonly MarkdownLine[]): {
  heading?: MarkdownLine;
  lines: MarkdownLine[];
  end?: MarkdownLine;
} {
  const heading = lines.find(
    (line) => getHeading(line)?.depth === 2 && TASKS_HEADING.test(getHeading(line)?.text ?? ""),
  );
  const rest = lines.slice(heading?.number ?? 0);
  // A heading that only groups tasks, such as a phase, does not end the section.
  const isSectionEnd = (line: MarkdownLine): boolean => {
    const { depth = 3, text = "" } = getHeading(line) ?? {};
    return depth <= 2 && !TASK_HEADING.test(text) && !/^\W*(?:ph|f)ase\b/i.test(text);
  };
  const end = heading && rest.find(isSectionEnd);
  return { heading, lines: end ? rest.slice(0, rest.indexOf(end)) : rest, end };
}

/**
 * A section starts at a task heading, or at a heading whose table has a task ID. A schema's ID row has a type instead.
 */
export function listTaskSections(lines: readonly MarkdownLine[]): TaskSection[] {
  const blocks: TaskSection[] = [];
  let open: TaskSection | undefined;
  for (const part of splitAtHeadings(lines)) {
    const { depth = 0, text = "" } = getHeading(part.heading) ?? {};
    if (/^[^\s(]*\d$/.test(part.fields.id?.value ?? "") || TASK_HEADING.test(text)) {
      open = part;
      blocks.push(part);
    } else if (open && depth > (getHeading(open.heading)?.depth ?? 0)) {
      for (const line of [part.heading, ...part.allLines]) open.body.push(line);
    } else open = undefined;
  }
  return blocks;
}

function splitAtHeadings(lines: readonly MarkdownLine[]): (TaskSection & { allLines: MarkdownLine[] })[] {
  const parts: (TaskSection & { allLines: MarkdownLine[] })[] = [];
  let pastTable = false;
  for (const line of lines) {
    const part = parts.at(-1);
    if (getHeading(line)) {
      parts.push({ heading: line, fields: {}, otherFields: [], body: [], allLines: [] });
      pastTable = false;
    } else if (part) {
      part.allLines.push(line);
      const row: Row | undefined = pastTable ? undefined : parseFieldRow(line);
      if (row) addField(part, row);
      else part.body.push(line);
      pastTable ||= !row && line.text.trim() !== "" && Boolean(part.fields.id ?? part.fields.status);
    }
  }
  return parts;
}

function parseFieldRow({ text, number, offset, literal }: MarkdownLine): Row | undefined {
  const [margin = "", label = "", inner, after = "", more] = splitTableRow(text, 5);
  if (literal || inner === undefined || more !== undefined || `${margin}${after}`.trim()) return undefined;
  const before = `${margin}|${label}|`;
  const marked = inner.trim();
  const value = /^(`|\*\*)([^`*]*)\1$/.exec(marked)?.[2] ?? marked;
  const name = label
    .replace(/[*_`:]/g, "")
    .trim()
    .toLowerCase();
  return { name, cell: { value, line: number, offset: offset + before.length + inner.indexOf(value) } };
}

function addField(block: TaskSection, { name, cell }: Row): void {
  const known = NAMES.find((key) => FIELD_NAMES[key].test(name));
  if (known) block.fields[known] ??= cell;
  // This is the delimiter row, so the previous row was the table header.
  else if (/^-+$/.test(name)) block.otherFields = [];
  else block.otherFields.push(name);
}
