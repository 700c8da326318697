// The single definition of each Markdown construct, shared by the line view (lines.ts) and the block view (blocks.ts).

export const COMMENT_START = "<!--";
export const COMMENT_END = "-->";

/** The space after the hashes is optional, except that "#12" and "#tag" are not headings. */
const HEADING = /^ {0,3}(#{1,6}(?=\s)|#{2,6}(?=\p{L})|#(?=task\b))\s*(\S.*)/isu;

export function parseHeading(line: string): { depth: number; text: string } | undefined {
  const [, hashes, text] = HEADING.exec(line) ?? [];
  return hashes && text ? { depth: hashes.length, text: text.trim() } : undefined;
}

/** The backticks or tildes that open a code block at the start of `text`. */
export const parseFence = (text: string): string | undefined =>
  /^(?:`{3,}(?=[^`\r\n]*(?:[\r\n]|$))|~{3,})/.exec(text)?.[0];

export const isClosingFence = (line: string, fence: string): boolean => line.startsWith(fence) && /^[`~]+$/.test(line);

export const isThematicBreak = (line: string): boolean => /^\s*-{3,}\s*$/.test(line);

export interface Checkbox {
  /** The indentation and the bullet. */
  marker: string;
  ticked: boolean;
  /** False for `[]`, `[~]` and other variants that users type but GFM does not define. */
  isStandard: boolean;
  /** `start` and `end` enclose the brackets. */
  start: number;
  end: number;
}

const CHECKBOX =
  /^((\s*(?:[-*+]|\d+[.)]))\s+)\[(?:([ \t\u00a0xX])\](?!\()|([ xX\u00a0]{0,3}|[~/?!✓✔✅-]\ufe0f?)\](?![([]))/;

/** The checkbox of the list item that `text` starts with. `offset` is the position of `text` in its file. */
export function parseCheckbox(text: string, offset: number): Checkbox | undefined {
  const [match, prefix = "", marker = "", standardMark, variantMark = ""] = CHECKBOX.exec(text) ?? [];
  if (!match) return undefined;
  const ticked = /[x✓✔✅]/i.test(standardMark ?? variantMark);
  return {
    marker,
    ticked,
    isStandard: Boolean(standardMark),
    start: offset + prefix.length,
    end: offset + match.length,
  };
}

/** Removes a leading bullet or number, and the checkbox after it. */
export const stripListMarker = (line: string): string => line.replace(/^(?:[-*+•]|\d+[.)])\s+(?:\[[ x]\]\s+)?/i, "");

/** Splits a table row at unescaped pipes. The first element is the text before the first pipe. */
export const splitTableRow = (line: string, limit?: number): string[] => line.split(/(?<!\\)\|/, limit);
