import {
  checkUnclosedBlock,
  getCheckbox,
  getHeading,
  joinLines,
  type MarkdownLine,
  parseLines,
} from "../../markdown/lines.js";
import { isThematicBreak } from "../../markdown/syntax.js";
import { InputError, type Problem } from "../../support/errors.js";
import { truncateText } from "../../support/text.js";
import { createErrorProblem, type ParsedBacklog } from "../entry.js";
import { assertPartLimit } from "../file.js";
import { type BacklogItem, isSafeId, readItems } from "../item.js";
import { HARNESS_FILE } from "../locate.js";
import { findTasksSection, listTaskSections, TASK_HEADING, type TableCell, type TaskSection } from "./sections.js";

type ProblemReporter = (line: number, message: string, remedy: string) => void;

const LAYOUT_REMEDY =
  'Under "## Tasks", give each task a heading such as "### Task 3" and a table with the rows | **ID** | 3 |, | **Title** | … |, | **Status** | `pending` | and | **Dependencies** | `[1, 2]` |.';

export function readHarness(text: string): ParsedBacklog {
  const { items, problems } = parseItems(text);
  const parsed = readItems(HARNESS_FILE, items);
  return { entries: parsed.entries, problems: [...problems, ...parsed.problems] };
}

/** Parses tasks and their subtasks. An unknown layout throws an InputError instead of giving an empty backlog. */
export function parseItems(text: string): {
  items: BacklogItem[];
  problems: Problem[];
  statusCells: Map<BacklogItem, TableCell>;
} {
  assertPartLimit(HARNESS_FILE, text, /\r?\n|\r/g, "lines");
  const all = parseLines(text);
  const { heading, lines, end } = findTasksSection(all);
  const blocks = listTaskSections(lines);
  const unexpected = lines.find((line) => /[\p{L}\d]/u.test(line.text) && !line.literal && !getHeading(line));
  if (blocks.length === 0 && (unexpected || !heading)) {
    const line = lines.find(({ text }) => text.startsWith("|")) ?? unexpected;
    throw new InputError([
      createErrorProblem(HARNESS_FILE, line?.number ?? 1, "The layout of the tasks is not recognised.", LAYOUT_REMEDY),
    ]);
  }
  const problems = [
    ...checkUnclosedBlock(HARNESS_FILE, all, isTaskHeading),
    ...checkMisplacedTasks(end ? all.slice(end.number) : []),
  ];
  const statusCells = new Map<BacklogItem, TableCell>();
  for (const block of blocks) {
    const item = parseItem(block, (line, message, remedy) =>
      problems.push(createErrorProblem(HARNESS_FILE, line, message, remedy)),
    );
    if (item && block.fields.status) statusCells.set(item, block.fields.status);
  }
  return { items: nestSubtasks([...statusCells.keys()]), problems, statusCells };
}

const isTaskHeading = (line: MarkdownLine): boolean => TASK_HEADING.test(getHeading(line)?.text ?? "");

function checkMisplacedTasks(after: readonly MarkdownLine[]): Problem[] {
  const unexpected = listTaskSections(after).find(({ fields }) => fields.id && fields.status);
  if (!unexpected) return [];
  const message = 'This task is outside "## Tasks", so it is not read.';
  const remedy = "Move it there, or make the heading that ends that section a deeper one.";
  return [{ ...createErrorProblem(HARNESS_FILE, unexpected.heading.number, message, remedy), severity: "warning" }];
}

function nestSubtasks(all: readonly BacklogItem[]): BacklogItem[] {
  const byId = new Map(all.map((item) => [item.id, item]));
  return all.filter((item) => {
    const parent = item.id.includes(".") ? byId.get(item.id.split(".")[0] ?? "") : undefined;
    parent?.subtasks.push(item);
    return !parent;
  });
}

function parseItem(block: TaskSection, reportProblem: ProblemReporter): BacklogItem | undefined {
  const { heading, fields, body } = block;
  const [, number = "", name = ""] = TASK_HEADING.exec(getHeading(heading)?.text ?? "") ?? [];
  const id = normalizeId(fields.id?.value ?? number);
  if (!isSafeId(id))
    reportProblem(fields.id?.line ?? heading.number, "This task has no usable ID.", "Give it a number.");
  else if (!fields.status) reportProblem(heading.number, `Task ${id} has no table with a Status row.`, LAYOUT_REMEDY);
  if (!isSafeId(id) || !fields.status) return undefined;

  const dependencyRefs = parseDependencies(block, id, reportProblem);
  const word = extractStatusWord(fields.status).value;
  // The harness initialises every task that has dependencies as "blocked", meaning that it is waiting for them.
  const waiting = word.toLowerCase() === "blocked" && (dependencyRefs.length > 0 || id.includes("."));
  const complexity = Number.parseFloat(fields.complexity?.value ?? "");
  return {
    id,
    title: fields.title?.value.replaceAll("\\|", "|") || name,
    line: heading.number,
    status: { word: waiting ? "pending" : word, line: fields.status.line },
    dependencyRefs,
    priority: fields.priority?.value.match(/\p{L}+/u)?.[0],
    complexity: complexity >= 1 && complexity <= 10 ? complexity : undefined,
    area: fields.phase?.value || undefined,
    description: joinLines(body.filter((line) => line.literal || !isThematicBreak(line.text))),
    sections: {},
    criteria: body.flatMap((line) => getCheckbox(line)?.text || []),
    fileScope: parseFileScope(body),
    subtasks: [],
  };
}

/** Returns the status in `cell`, without a leading emoji or a trailing remark. */
export function extractStatusWord(cell: TableCell): TableCell {
  const { 0: value = cell.value, index = 0 } = /\p{L}+(?:[-_ ]\p{L}+)*/u.exec(cell.value) ?? {};
  return { value, line: cell.line, offset: cell.offset + index };
}

/** "#03" is task 3. */
const normalizeId = (text: string): string => text.trim().replace(/^#?0*(?=\d)/, "");

function parseDependencies(
  { heading, fields, otherFields }: TaskSection,
  id: string,
  reportProblem: ProblemReporter,
): BacklogItem["dependencyRefs"] {
  const cell = fields.dependencies;
  if (!cell) {
    const message = `Task ${id} has no Dependencies row, and its row "${otherFields[0]}" may stand for it.`;
    if (otherFields.length > 0) reportProblem(heading.number, message, "Add the row: | **Dependencies** | `[]` |");
    return [];
  }
  if (/^[\W_]*(?:$|(?:none|n\/a|nenhuma?|ninguna|aucune|keine)\b)/i.test(cell.value)) return [];
  const words = cell.value.replace(/\([^()]*\)|\b(?:tasks?|and)\b(?!-)/gi, " ").match(/[^\s,;[\]`"'*]+/g) ?? [];
  const ids = words.map(normalizeId);
  if (ids.every((dependencyId) => isSafeId(dependencyId) && /\d/.test(dependencyId)))
    return ids.map((dependencyId) => ({ id: dependencyId, line: cell.line }));
  const message = `The dependencies of task ${id} are not a list of IDs: ${truncateText(cell.value, 60)}`;
  reportProblem(cell.line, message, "Write them as `[1, 2]`, or `[]` for none.");
  return [];
}

function parseFileScope(body: readonly MarkdownLine[]): string[] {
  let isInFileList = false;
  return body.flatMap(({ text, literal }) => {
    if (literal) return [];
    if (/^(?:\*\*|#)/.test(text)) isInFileList = /^[*#\s]+(?:files|arquivos|archivos|fichiers|dateien)\b/i.test(text);
    return (isInFileList && /^\s*[-*+]\s+`([^`]+)`/.exec(text)?.[1]) || [];
  });
}
