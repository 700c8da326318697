import type { Problem } from "../support/errors.js";
import { quoteUnsafeText } from "./format.js";
import {
  type Checkbox,
  COMMENT_END,
  COMMENT_START,
  isClosingFence,
  parseCheckbox,
  parseFence,
  parseHeading,
} from "./syntax.js";

/** A line of Markdown, without its line ending. */
export interface MarkdownLine {
  text: string;
  /** One-based. */
  number: number;
  /** The file offset of `text`. */
  offset: number;
  /** True inside a code block or an HTML comment, where fields and checkboxes are not recognised. */
  literal: boolean;
  /** True if the line opens a code block or comment that is never closed. */
  unclosed?: boolean;
}

/**
 * Splits `text` into lines, removing the BOM and the common indentation. This view is for formats that other tools
 * define line by line. It builds no tree, and is about 30 times faster than the block view in blocks.ts.
 */
export function parseLines(text: string): MarkdownLine[] {
  const matches = [...text.matchAll(/(\uFEFF?)([^\r\n]*)(?:\r\n|\r|\n|$)/g)];
  const indent = matches.reduce((minimum, [, , line = ""]) => Math.min(minimum, line.search(/\S/) >>> 0), text.length);
  const lines = matches.map(({ 1: bom = "", 2: line = "", index }, i) => ({
    text: line.slice(indent),
    number: i + 1,
    offset: index + bom.length + Math.min(indent, line.length),
    literal: false,
  }));
  markLiterals(lines);
  return lines;
}

function markLiterals(lines: readonly MarkdownLine[]): void {
  let open: { line: MarkdownLine; isClosedBy(text: string): boolean } | undefined;
  for (const line of lines) {
    const text = line.text.trim();
    const fence = parseFence(text);
    line.literal = Boolean(open ?? fence ?? text.startsWith(COMMENT_START));
    if (open) open = open.isClosedBy(text) ? undefined : open;
    else if (fence) open = { line, isClosedBy: (next) => isClosingFence(next, fence) };
    else if (line.literal && !text.includes(COMMENT_END))
      open = { line, isClosedBy: (next) => next.includes(COMMENT_END) };
  }
  if (open) open.line.unclosed = true;
}

/** Returns an error if an unclosed code block or comment hides a line that satisfies `isSignificant`. */
export function checkUnclosedBlock(
  file: string,
  lines: readonly MarkdownLine[],
  isSignificant: (line: MarkdownLine) => unknown,
): Problem[] {
  const opening = lines.find((line) => line.unclosed);
  const hides = opening && lines.slice(opening.number).some((line) => isSignificant({ ...line, literal: false }));
  const message = "This code fence or comment is never closed, so it hides what is below it.";
  return hides ? [{ file, line: opening.number, message, remedy: "Close it.", severity: "error" }] : [];
}

export const getHeading = (line: MarkdownLine): ReturnType<typeof parseHeading> =>
  line.literal ? undefined : parseHeading(line.text);

export interface CheckboxLine extends Checkbox {
  line: MarkdownLine;
  text: string;
}

/** Only standard checkboxes count, because the tools that own the line-based formats ignore the variants. */
export function getCheckbox(line: MarkdownLine): CheckboxLine | undefined {
  const checkbox = line.literal ? undefined : parseCheckbox(line.text, line.offset);
  if (!checkbox?.isStandard) return undefined;
  return { ...checkbox, line, text: line.text.slice(checkbox.end - line.offset).trim() };
}

export const joinLines = (lines: readonly MarkdownLine[]): string =>
  lines
    .map((line) => line.text)
    .join("\n")
    .trim();

/** Quotes untrusted `text` if any line could be parsed as a field, heading, table row or checkbox. */
export const escapeProse = (text: string): string =>
  quoteUnsafeText(text, (line) => /^(?:$|\p{L}(?![^:]{0,20}:)[^|]*$)/u.test(line));
