import { stripVTControlCharacters } from "node:util";

/** Removes escape sequences, control characters and bidirectional overrides from untrusted `text`. */
export const stripControlCharacters = (text: string): string =>
  stripVTControlCharacters(text).replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");

export const toSingleLine = (text: string): string => stripControlCharacters(text).replace(/\s+/g, " ").trim();

export const truncateText = (text: string, maxLength: number): string =>
  text.length > maxLength ? `${text.slice(0, maxLength - 1)}…` : text;

export const formatCount = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** "a, b, c and 4 more". */
export const formatList = (items: readonly string[], maxItemCount = 5): string =>
  items.slice(0, maxItemCount).join(", ") +
  (items.length > maxItemCount ? ` and ${items.length - maxItemCount} more` : "");

/** Printable ASCII and Orchard's own symbols, each of which occupies one terminal column. */
const SINGLE_WIDTH_TEXT = /^[ -~·…→↻▸✓✗█░]*$/;

/** The number of terminal columns that `text` occupies. */
function getDisplayWidth(text: string): number {
  if (SINGLE_WIDTH_TEXT.test(text)) return text.length;
  // The bundler defers a `require` until it is called. string-width takes over 30 ms to initialize.
  const { default: stringWidth }: typeof import("string-width") = require("string-width");
  return stringWidth(text);
}

/** Truncates `text` to `maxWidth` terminal columns, ellipsis included, at a grapheme boundary. */
export function truncateToWidth(text: string, maxWidth: number): string {
  if (SINGLE_WIDTH_TEXT.test(text)) return truncateText(text, maxWidth);
  if (getDisplayWidth(text) <= maxWidth) return text;
  let width = 0;
  for (const { segment, index } of new Intl.Segmenter().segment(text)) {
    width += getDisplayWidth(segment);
    if (width >= maxWidth) return `${text.slice(0, index)}…`;
  }
  return text;
}

/** Formats `rows` as left-aligned columns, by display width. */
export function formatColumns(rows: readonly (readonly string[])[]): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, getDisplayWidth(cell));
  }
  const padCell = (cell: string, index: number): string =>
    cell + " ".repeat((widths[index] ?? 0) - getDisplayWidth(cell));
  return rows.map((row) => row.map(padCell).join("  ").trimEnd()).join("\n");
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 60) return `${seconds}s`;
  const minutes = Math.round(seconds / 60);
  return minutes < 60 ? `${minutes}m` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`.replace(" 0m", "");
}

export const toCamelCase = (kebabCaseName: string): string =>
  kebabCaseName.replace(/-(.)/g, (_dash, letter: string) => letter.toUpperCase());
