import { parseLines } from "../../markdown/lines.js";
import type { Problem } from "../../support/errors.js";
import { formatList, toSingleLine, truncateText } from "../../support/text.js";

const PLACEHOLDER = /\{\{[^{}]{1,1000}\}\}/g;

/** HTML comments and code spans. They can start in the middle of a line, so `linesOf` does not report them. */
const INLINE_LITERAL = /<!--.*?(?:-->|$)|``[^\n]{1,200}?``|`[^`\n]+`/gs;

/** Replaces code and comments with dots. All offsets are preserved. */
function maskCodeAndComments(text: string): string {
  // Without quote markers and comment openers, `literal` is true exactly for the lines of a code fence.
  const source = text.replace(/^[ \t>]+/gm, (prefix) => " ".repeat(prefix.length)).replaceAll("<!--", "....");
  let masked = "";
  for (const line of parseLines(source).filter(({ literal }) => literal)) {
    masked += text.slice(masked.length, line.offset) + ".".repeat(line.text.length);
  }
  return (masked + text.slice(masked.length)).replace(INLINE_LITERAL, (literal) => literal.replace(/[^\r\n]/g, "."));
}

/** Reports the unfilled `{{placeholders}}` in `text`, one problem per line. */
export function findPlaceholders(file: string, text: string): Problem[] {
  const byLine = new Map<number, string[]>();
  let [line, scannedOffset] = [1, 0];
  for (const { 0: found, index } of maskCodeAndComments(text).matchAll(PLACEHOLDER)) {
    line += text.slice(scannedOffset, index).split("\n").length - 1;
    scannedOffset = index;
    if (!byLine.has(line)) byLine.set(line, []);
    byLine.get(line)?.push(truncateText(toSingleLine(text.slice(index, index + found.length)), 60));
  }
  return [...byLine].map(([line, found], index) => ({
    file,
    line,
    message: `${formatList(found)} is not filled in.`,
    remedy:
      index === byLine.size - 1
        ? "Replace each placeholder. Where the braces are meant, put them in `backticks`."
        : undefined,
    severity: "error",
  }));
}
