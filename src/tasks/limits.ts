/** Each limit is far above real use. Markdown parse time grows superlinearly beyond them. */
export const INPUT_LIMITS = {
  bytes: 500_000,
  lines: 5_000,
  /** The nesting depth of lists and blockquotes. */
  nesting: 20,
  /** List items and quote marks in one file. */
  marks: 10_000,
  /** Tasks per backlog, and dependencies per task. */
  tasks: 20_000,
};

export interface LimitViolation {
  line: number;
  message: string;
}

export const SIZE_VIOLATION: LimitViolation = {
  line: 1,
  message: `The file is over the limit of ${INPUT_LIMITS.bytes / 1000} kB.`,
};

export const LIMIT_REMEDY = "Split the task, or move the bulk into a file that it points to.";

const MARK = /[ \t]*(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])/gy;
const RULE = /^[-* \t]*$/;
/** The maximum indentation per list level, in columns. */
const INDENT = 6;

/** Returns the first limit that `text` exceeds. */
export function findLimitViolation(text: string): LimitViolation | undefined {
  if (text.length > INPUT_LIMITS.bytes) return SIZE_VIOLATION;
  const lines = text.split(/\r\n?|\n/);
  if (lines.length > INPUT_LIMITS.lines)
    return { line: 1, message: `The file is over the limit of ${INPUT_LIMITS.lines} lines.` };
  let total = 0;
  for (const [index, line] of lines.entries()) {
    const marks = RULE.test(line) ? [] : (line.match(MARK) ?? []);
    const indent = marks[0]?.replaceAll("\t", "    ").length ?? 0;
    total += marks.length;
    if (marks.length > INPUT_LIMITS.nesting || indent > INPUT_LIMITS.nesting * INDENT) {
      return {
        line: index + 1,
        message: `Lists and quotes are nested past the limit of ${INPUT_LIMITS.nesting} levels.`,
      };
    }
  }
  if (total <= INPUT_LIMITS.marks) return undefined;
  return { line: 1, message: `The file is over the limit of ${INPUT_LIMITS.marks} list items and quote marks.` };
}
