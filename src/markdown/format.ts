import { stripControlCharacters, toSingleLine } from "../support/text.js";

/** Joins the non-empty `blocks` with blank lines. */
export const joinBlocks = (blocks: readonly (string | null | undefined)[]): string =>
  blocks.filter(Boolean).join("\n\n");

/** A level-2 section, or the empty string if `body` is empty. */
export const formatSection = (name: string, body: string): string => body && `## ${name}\n\n${body}`;

export const formatChecklist = (items: readonly string[]): string =>
  items.map((item) => `- [ ] ${toSingleLine(item)}`).join("\n");

export const formatOrderedList = (items: readonly string[]): string =>
  items.map((item, index) => `${index + 1}. ${toSingleLine(item)}`).join("\n");

/** The fence is longer than every run of backticks in `code`. */
export function formatCodeBlock(code: string, language: string): string {
  const fence = "`".repeat((code.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), 3));
  return `${fence}${language}\n${code}\n${fence}`;
}

/** Returns untrusted `text` as a blockquote, unless every line satisfies `isSafeLine`. */
export function quoteUnsafeText(text: string, isSafeLine: (line: string) => boolean): string {
  const lines = stripControlCharacters(text.replace(/\r\n?/g, "\n")).trim().split("\n");
  return (lines.every(isSafeLine) ? lines : lines.map((line) => `> ${line}`.trimEnd())).join("\n");
}
