import {
  type CheckboxLine,
  checkUnclosedBlock,
  getCheckbox,
  getHeading,
  joinLines,
  type MarkdownLine,
  parseLines,
} from "../../markdown/lines.js";
import type { Problem } from "../../support/errors.js";
import { toSingleLine, truncateText } from "../../support/text.js";
import { applyEdits } from "../../tasks/edit.js";
import { createTask } from "../../tasks/render.js";
import type { Dependency, Task } from "../../tasks/task.js";
import { type BacklogEntry, createErrorProblem } from "../entry.js";
import type { DocumentLocation } from "./location.js";

export interface PlanningDocument extends BacklogEntry {
  /** True if the document has a `Depends on:` line, which exempts it from the numeric order. */
  independent: boolean;
  problems: Problem[];
}

/** Allows any leading markup except `>`, because untrusted text is escaped by quoting it. */
const BLOCKED = /^[^\p{L}\p{N}>[]{0,20}status[*_\s]{0,5}:[^\p{L}\p{N}]{0,20}(blocked(?![\p{L}\p{N}]).*)/iu;
const DEPENDS = /^(?:[-*] )?[*_]{0,2}(?:depends on|dependencies)[*_]{0,2}\s*:[*_\s]*(.*)/i;
const LEADING_IDS = /^(?:(?:tasks?\s+)?`?\d+\.\d+\.\d+(?:[a-z]|\.\d+)?\b`?(?:[\s,;&]|and\b|\([^()]*\))*)+/i;

export function readDocument(text: string, { id, slug, file }: DocumentLocation): PlanningDocument {
  const lines = parseLines(text);
  const titles = lines.flatMap((line) => parseTitle(line) ?? []);
  const heading = titles.find(({ numbered }) => numbered) ?? titles[0];
  const title = heading?.title || slug.replaceAll("-", " ") || `Task ${id}`;
  const boxes = listCriteriaCheckboxes(lines);
  const items = boxes.filter((box) => !box.ticked).map((box) => toSingleLine(box.text) || title);
  const dependencies = parseDependencies(lines);
  const steps = [{ number: "1", name: title, items, scripts: [] }];
  const fields = { id, title, file, line: heading?.line, steps, criteria: items, dependencies };
  const task = createTask({ ...fields, ...getTaskState(lines, boxes) });
  const hidden = checkUnclosedBlock(file, lines, (line) => getCheckbox(line)?.ticked === false);
  return {
    task,
    problems: hidden.length > 0 ? hidden : checkHasCheckboxes(task),
    text: { mission: joinLines(lines) },
    independent: dependencies !== undefined,
  };
}

export const checkAllCheckboxes = (text: string): string =>
  applyEdits(
    text,
    listCriteriaCheckboxes(parseLines(text)).flatMap(({ ticked, start, end }) =>
      ticked ? [] : { start, end, text: "[x]" },
    ),
  );

/** taskloop recognises only `- [ ]` at the start of a line. Other bullets count only if the file has no such line. */
function listCriteriaCheckboxes(lines: readonly MarkdownLine[]): CheckboxLine[] {
  const topLevel = lines.flatMap((line) => getCheckbox(line) ?? []).filter(({ marker }) => !/^\s/.test(marker));
  const dashed = topLevel.filter(({ marker }) => marker === "-");
  return dashed.length > 0 ? dashed : topLevel;
}

/** Accepts a level-1 heading, or a heading of any level that starts with the task's number. */
function parseTitle(line: MarkdownLine): { title: string; line: number; numbered: boolean } | undefined {
  const heading = getHeading(line);
  const numbered = heading && /^\W{0,4}(?:task\s+\d+|\d+\.\d+)(?:\.\d+)+[a-z]?\b[\s:.—–*\]-]*(.*)/i.exec(heading.text);
  const title = numbered?.[1] ?? (heading?.depth === 1 ? heading.text : undefined);
  return title === undefined
    ? undefined
    : { title: toSingleLine(title), line: line.number, numbered: Boolean(numbered) };
}

function getTaskState(lines: readonly MarkdownLine[], boxes: readonly CheckboxLine[]): Pick<Task, "state" | "reason"> {
  if (boxes.length > 0 && boxes.every((box) => box.ticked)) return { state: "done" };
  const [blocked] = findFieldValues(lines, BLOCKED);
  if (blocked) return { state: "blocked", reason: truncateText(toSingleLine(blocked.value.replaceAll("**", "")), 500) };
  return boxes.length > 0 ? { state: "open" } : { state: "skipped", reason: 'No line of it starts with "- [ ]".' };
}

/** Returns undefined if no field has IDs or "none", as with "Depends on: the new palette". */
function parseDependencies(lines: readonly MarkdownLine[]): Dependency[] | undefined {
  const entries = findFieldValues(lines, DEPENDS);
  const found = entries.flatMap(({ value, line }) => {
    const ids = (LEADING_IDS.exec(value)?.[0] ?? "").replace(/\([^()]*\)/g, "").match(/\d[\d.]*\w/g) ?? [];
    return ids.map((id) => ({ id, soft: false, line }));
  });
  return found.length > 0 || entries.some(({ value }) => /^(?:none|nothing)\b/i.test(value)) ? found : undefined;
}

const findFieldValues = (lines: readonly MarkdownLine[], pattern: RegExp): { value: string; line: number }[] =>
  lines.flatMap(({ text, literal, number }) => {
    const value = literal ? undefined : pattern.exec(text)?.[1];
    return value === undefined ? [] : { value, line: number };
  });

function checkHasCheckboxes(task: Task): Problem[] {
  if (task.state !== "skipped") return [];
  const message = `Task ${task.id} will not run, because it has no checkbox outside code blocks and nested lists.`;
  const remedy = 'Add its acceptance criteria, each on a line that starts with "- [ ]".';
  return [{ ...createErrorProblem(task.file, task.line, message, remedy), severity: "warning", task: task.id }];
}
