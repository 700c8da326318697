import { stripControlCharacters, truncateText } from "../../support/text.js";

const FAILURE_LINE = /\b(?:fail(?:ed|ure|ing|s)?|not ok|panic(?:ked)?|exception|traceback)\b|error|assert|[✗✖×]/i;
const PASSING_LINE = /^\s*(?:ok\b|PASS\b|[✓✔√])/;
const CONTEXT_LINE_COUNT = 8;
const [MAX_FAILURE_BYTES, MAX_TAIL_BYTES, MAX_LINE_LENGTH] = [5000, 3000, 500];

/** Retains the failure lines and the tail of unbounded output. */
export class OutputExcerpt {
  private readonly failures: { lineIndex: number; line: string }[] = [];
  private tail: { lineIndex: number; line: string }[] = [];
  private lineCount = 0;
  private failureBytes = 0;
  private remainingContextLines = 0;

  /** `text` must consist of complete lines. */
  add(text: string): void {
    const lines = text.replace(/\n$/, "").split("\n");
    const createEntry = (line: string, index: number): { lineIndex: number; line: string } => ({
      lineIndex: this.lineCount + index,
      line: truncateText(line, MAX_LINE_LENGTH),
    });
    for (const [index, line] of lines.entries()) {
      if (this.failureBytes >= MAX_FAILURE_BYTES) break;
      if (FAILURE_LINE.test(line) && !PASSING_LINE.test(line)) this.remainingContextLines = CONTEXT_LINE_COUNT + 1;
      if (this.remainingContextLines-- <= 0) continue;
      this.failures.push(createEntry(line, index));
      this.failureBytes += Math.min(line.length, MAX_LINE_LENGTH) + 1;
    }
    const firstTailIndex = Math.max(0, lines.length - 200);
    const recent = [
      ...(firstTailIndex > 0 ? [] : this.tail),
      ...lines.slice(firstTailIndex).map((line, index) => createEntry(line, firstTailIndex + index)),
    ];
    let bytes = 0;
    this.tail = recent.slice(
      recent.findLastIndex(({ line }) => {
        bytes += line.length + 1;
        return bytes > MAX_TAIL_BYTES;
      }) + 1,
    );
    this.lineCount += lines.length;
  }

  toString(): string {
    const tailStart = this.tail[0]?.lineIndex ?? this.lineCount;
    let nextLineIndex = 0;
    const lines = [...this.failures.filter(({ lineIndex }) => lineIndex < tailStart), ...this.tail].map(
      ({ lineIndex, line }) => {
        const gapMarker = lineIndex > nextLineIndex ? `[${lineIndex - nextLineIndex} lines trimmed]\n` : "";
        nextLineIndex = lineIndex + 1;
        return gapMarker + line;
      },
    );
    return stripControlCharacters(lines.join("\n")).trim();
  }
}
