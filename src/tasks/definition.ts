import { type MarkdownBlock, parseBlocks } from "../markdown/blocks.js";
import { findLimitViolation } from "./limits.js";
import { getHeadingName, isHeading } from "./sections.js";

const AMENDMENTS = /^amendments?(?:$| ?\(| \d| added during)/;

/** The index of the block where the amendments begin: their heading, or the rule just above it. */
export function findAmendmentsIndex(blocks: readonly MarkdownBlock[]): number {
  const index = blocks.findIndex((block) => isHeading(block) && AMENDMENTS.test(getHeadingName(block)));
  if (index < 0) return blocks.length;
  return blocks[index - 1]?.kind === "rule" ? index - 1 : index;
}

/** Splits a PROMPT.md into the immutable `definition` and the `amendments`. Their concatenation equals `text`. */
export function splitDefinition(text: string): { definition: string; amendments: string } {
  const blocks = findLimitViolation(text) ? [] : parseBlocks(text);
  const offset = blocks[findAmendmentsIndex(blocks)]?.start ?? text.length;
  return { definition: text.slice(0, offset), amendments: text.slice(offset) };
}

/** Whether two PROMPT.md files differ only in amendments, line endings, or the divider before the amendments. */
export function isSameDefinition(a: string, b: string): boolean {
  const normalize = (text: string): string =>
    splitDefinition(text)
      .definition.replace(/\r\n?/g, "\n")
      .trim()
      .replace(/\n[ \t]*-{3,}$/, "")
      .trim();
  return a === b || normalize(a) === normalize(b);
}
