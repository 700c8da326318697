import { type MarkdownBlock, parseBlocks, stripInlineMarkup } from "../markdown/blocks.js";
import { formatTableRow } from "../markdown/table.js";
import { toSingleLine } from "../support/text.js";
import { applyEdits, createAppendEdit, createInsertEdit, type TextEdit } from "./edit.js";
import { findLimitViolation } from "./limits.js";
import {
  findSectionsByName,
  getSingleLineText,
  isHeading,
  isStepHeading,
  listCheckboxes,
  listStepSections,
  type Section,
  type StepSection,
} from "./sections.js";
import {
  formatStatusStep,
  formatStepChecklist,
  getStatusSteps,
  REVIEWS_TABLE,
  renderInitialStatus,
} from "./status-template.js";
import type { Step, Task } from "./task.js";

export interface StatusFile {
  steps: { number: string; name: string; ticked: number; boxes: number }[];
  /** The text of every unchecked checkbox in the file. */
  uncheckedItems: string[];
}

export interface ReviewRow {
  number: number | string;
  type: string;
  step: number | string;
  verdict: string;
  file: string;
}

const COMPLETE = "✅ Complete";

/** The gates query the same text repeatedly, and parsing dominates each query. */
const blockCache = new Map<string, MarkdownBlock[]>();
const MAX_CACHE_SIZE = 8;

function parseBlocksCached(text: string): MarkdownBlock[] {
  const blocks = blockCache.get(text) ?? parseBlocks(text);
  if (blockCache.size >= MAX_CACHE_SIZE) blockCache.clear();
  blockCache.set(text, blocks);
  return blocks;
}

export function readStatus(text: string): StatusFile {
  const violation = findLimitViolation(text);
  // An unparsed file must not count as complete.
  if (violation) return { steps: [], uncheckedItems: [`Shorten STATUS.md. ${violation.message}`] };
  const blocks = parseBlocksCached(text);
  const steps = listStepSections(blocks).map(({ number, name, blocks }) => ({
    number,
    name,
    ...countCheckboxes(blocks),
  }));
  const flat = steps.length === 0 && listCheckboxes(blocks).length > 0;
  const fence = blocks.find((block) => block.unclosed && /^\s*[-*+] \[ \]/m.test(block.text));
  return {
    steps: flat ? [{ number: "1", name: "Checklist", ...countCheckboxes(blocks) }] : steps,
    uncheckedItems: [
      ...listUncheckedCheckboxes(blocks).map((box) => getSingleLineText(box) || `the checkbox on line ${box.line}`),
      ...(fence ? [`Close the code fence on line ${fence.line}, which hides unchecked checkboxes.`] : []),
    ],
  };
}

const listUncheckedCheckboxes = (blocks: readonly MarkdownBlock[]): MarkdownBlock[] =>
  listCheckboxes(blocks).filter((block) => !block.box?.ticked);

function countCheckboxes(blocks: readonly MarkdownBlock[]): { ticked: number; boxes: number } {
  const boxes = listCheckboxes(blocks).length;
  return { ticked: boxes - listUncheckedCheckboxes(blocks).length, boxes };
}

/** Applies the edits that `createEdits` returns. A `text` that exceeds the limits is returned unchanged. */
const editStatus = (text: string, createEdits: (blocks: MarkdownBlock[]) => TextEdit[]): string =>
  findLimitViolation(text) ? text : applyEdits(text, createEdits(parseBlocksCached(text)));

/** Returns a new STATUS.md if `text` is empty, or else `text` with the missing steps added. */
export function ensureStatus(task: Task, text: string | undefined): string {
  if (!text?.trim()) return renderInitialStatus(task);
  return editStatus(text, (blocks) => {
    const sections = listStepSections(blocks);
    const missing = listMissingSteps(task, blocks).map(formatStatusStep).join("\n\n");
    const last = sections.at(-1);
    const filled =
      listCheckboxes(blocks).length > 0 ? [] : sections.map((section) => insertInitialChecklist(section, task));
    if (!missing) return filled;
    return [
      ...filled,
      last ? createInsertEdit(getSectionEnd(last), `\n\n${missing}`) : createAppendEdit(text, missing),
    ];
  });
}

const getSectionEnd = ({ heading, blocks }: Section): number =>
  (blocks.findLast(({ kind }) => kind !== "rule") ?? heading).end;

/** A file with step headings but no checkboxes would count as complete. */
function insertInitialChecklist(section: StepSection, task: Task): TextEdit {
  const items = task.steps.find(({ number }) => number === section.number)?.items ?? [];
  return createInsertEdit(getSectionEnd(section), `\n\n${formatStepChecklist({ ...section, items })}`);
}

/** Workers rename, renumber and split steps, so a matching number, name or checklist counts as the step. */
function listMissingSteps(task: Task, blocks: readonly MarkdownBlock[]): Step[] {
  const normalize = (words: string): string => stripInlineMarkup(words).toLowerCase();
  const sections = listStepSections(blocks);
  const boxes = new Set(listCheckboxes(blocks).map((box) => normalize(box.text)));
  if (sections.length === 0 && boxes.size === 0) return getStatusSteps(task);
  if (sections.length === 0 && task.steps.length <= 1) return [];
  const numbers = new Set(sections.flatMap(({ number }) => [normalize(number), String(Number.parseInt(number, 10))]));
  const names = new Set(sections.map(({ name }) => normalize(name)).filter(Boolean));
  const isPresent = ({ name, items }: Step): boolean =>
    names.has(normalize(name)) ||
    boxes.has(normalize(name)) ||
    (items.length > 0 && items.every((item) => boxes.has(normalize(item))));
  // The shell agent finds its steps by number alone.
  return task.steps.filter(
    (step) => !numbers.has(normalize(step.number)) && (task.agent === "shell" || !isPresent(step)),
  );
}

/** Checks every checkbox of step `number`, and marks the step complete. */
export function completeStep(text: string, number: string): string {
  return editStatus(text, (blocks) => {
    const steps = listStepSections(blocks);
    const chosen = steps.filter((step) => step.number.toLowerCase() === number.toLowerCase());
    const boxes = listUncheckedCheckboxes(steps.length > 0 ? chosen.flatMap((step) => step.blocks) : blocks);
    return [
      ...boxes.flatMap(({ box }) => (box ? { start: box.start, end: box.end, text: "[x]" } : [])),
      ...chosen.flatMap((step) => setField(step.blocks, "Status", COMPLETE) ?? []),
    ];
  });
}

const FIELD = /^((?:\*\*)?([A-Za-z ]{2,24})(?::\*\*|\*\*:|:))(.*)$/;

function setField(blocks: readonly MarkdownBlock[], name: string, value: string): TextEdit | undefined {
  for (const block of blocks) {
    if (block.quoted || block.box || (block.kind !== "line" && block.kind !== "item")) continue;
    const [, label = "", found = "", old = ""] = FIELD.exec(block.text) ?? [];
    if (found.toLowerCase() !== name.toLowerCase()) continue;
    const closing = label.split("**").length === 2 ? "**" : "";
    const next = old.search(/ [|·]? ?\*\*[A-Za-z ]{2,24}:\*\*/);
    const start = block.end - old.length;
    return { start, end: next < 0 ? block.end : start + next, text: ` ${toSingleLine(value)}${closing}` };
  }
  return undefined;
}

function createHeaderEdits(
  text: string,
  blocks: readonly MarkdownBlock[],
  fields: Record<string, string | number>,
): TextEdit[] {
  const body = blocks.findIndex((block, i) => isStepHeading(block) || (i > 0 && isHeading(block) && block.depth > 1));
  const header = body < 0 ? blocks : blocks.slice(0, body);
  const edits: TextEdit[] = [];
  const added: string[] = [];
  for (const [name, value] of Object.entries(fields)) {
    const change = setField(header, name, String(value));
    if (change) edits.push(change);
    else added.push(`**${name}:** ${toSingleLine(String(value))}`);
  }
  if (added.length === 0) return edits;
  const lastField = header.findLast((block) => block.kind === "line" && block.text.startsWith("**") && !block.quoted);
  const title = header.find(isHeading);
  const lines = added.join("\n");
  if (lastField) return [...edits, createInsertEdit(lastField.end, `\n${lines}`)];
  return [
    ...edits,
    title
      ? createInsertEdit(title.end, `\n\n${lines}\n`)
      : createInsertEdit(text[0] === "\uFEFF" ? 1 : 0, `${lines}\n\n`),
  ];
}

/** Sets fields of the header, such as `{ Status: "🟡 In Progress" }`, and adds those that it lacks. */
export const setStatusFields = (text: string, fields: Record<string, string | number>): string =>
  editStatus(text, (blocks) => createHeaderEdits(text, blocks, fields));

/** Marks the header and every step complete. Checkboxes are unchanged, because they are the worker's claim. */
export function completeStatus(text: string, date: Date | string): string {
  const day = typeof date === "string" ? date : date.toISOString().slice(0, 10);
  return editStatus(text, (blocks) => [
    ...createHeaderEdits(text, blocks, { "Current Step": "Complete", Status: COMPLETE, "Last Updated": day }),
    ...listStepSections(blocks).flatMap((step) => setField(step.blocks, "Status", COMPLETE) ?? []),
  ]);
}

export function addReviewRow(text: string, { number, type, step, verdict, file }: ReviewRow): string {
  const label = typeof number === "number" ? `R${String(number).padStart(3, "0")}` : number;
  const row = formatTableRow([label, type, step, verdict, file]);
  return editStatus(text, (blocks) => {
    const section = findSectionsByName(blocks, /^reviews$/)[0];
    if (!section) return [createAppendEdit(text, `## Reviews\n\n${REVIEWS_TABLE}\n${row}`)];
    const last = section.blocks.findLast((block) => block.kind === "row");
    return [
      last
        ? createInsertEdit(last.end, `\n${row}`)
        : createInsertEdit(section.heading.end, `\n\n${REVIEWS_TABLE}\n${row}\n`),
    ];
  });
}
