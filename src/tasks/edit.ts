/** Replaces the text from `start` to `end`. */
export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

export const createInsertEdit = (offset: number, text: string): TextEdit => ({ start: offset, end: offset, text });

/** Applies non-overlapping `edits`. Inserted text uses the line ending of `source`; all other bytes are preserved. */
export function applyEdits(source: string, edits: readonly TextEdit[]): string {
  const newline = /\r\n?|\n/.exec(source)?.[0] ?? "\n";
  let result = "";
  let position = 0;
  for (const { start, end, text } of edits.toSorted((a, b) => a.start - b.start)) {
    result += source.slice(position, start) + text.replaceAll("\n", newline);
    position = end;
  }
  return result + source.slice(position);
}

/** Adds paragraphs at the end, after a blank line. */
export const createAppendEdit = (source: string, text: string): TextEdit =>
  createInsertEdit(source.length, `${/[\r\n]$/.test(source) ? "\n" : "\n\n"}${text}\n`);
