import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import type { LogPage } from "../reports/view-model.js";
import { ignoreMissingFile } from "../support/files.js";

const PAGE_BYTES = 24 * 1024;
/** A longer line is split across pages. */
const MAX_LINE_BYTES = 1.5 * 1024 * 1024;
const NEWLINE = 10;

/** The lines that follow byte `after`, or else those that lead up to byte `before`, or else the last ones. */
export interface LogCursor {
  after?: number;
  before?: number;
}

/** Reads one page of a log, whatever the log's size. */
export function readLogPage(path: string, cursor: LogCursor): LogPage<string> {
  const file = ignoreMissingFile(() => openSync(path, "r"));
  if (file === undefined) return { from: 0, to: 0, more: false, lines: [] };
  try {
    for (let length = PAGE_BYTES; ; length *= 4) {
      const page = readLines(file, cursor, length);
      if (page) return page;
    }
  } finally {
    closeSync(file);
  }
}

/** Undefined when one line needs more than `length` bytes. */
function readLines(file: number, { after, before = Infinity }: LogCursor, length: number): LogPage<string> | undefined {
  const { size } = fstatSync(file);
  const end = Math.min(size, after === undefined ? before : after + length);
  const start = Math.min(end, after ?? Math.max(0, end - length));
  const bytes = Buffer.alloc(end - start);
  readSync(file, bytes, 0, bytes.length, start);
  // The offset from `cursor` is a boundary of the previous page. The opposite boundary moves inward to a newline.
  let first = after === undefined && start > 0 ? bytes.indexOf(NEWLINE) + 1 : 0;
  let last = after === undefined && end < size ? bytes.length : bytes.lastIndexOf(NEWLINE) + 1;
  if (first === last && bytes.length === length) {
    if (length < MAX_LINE_BYTES) return undefined;
    [first, last] = [0, length];
  }
  const text = bytes.toString("utf8", first, last);
  const lines = text === "" ? [] : text.replace(/\n$/, "").split("\n");
  const more = end < size;
  return { from: start + first, to: start + last, more, lines, unfinished: more ? "" : bytes.toString("utf8", last) };
}
