import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { getErrorMessage, InputError } from "../support/errors.js";
import { ignoreMissingFile } from "../support/files.js";
import { createErrorProblem } from "./entry.js";

/** About four times the size of a backlog of 2,000 detailed tasks. */
export const MAX_BACKLOG_BYTES = 50_000_000;

/**
 * Returns the text of `file`, or undefined if it does not exist. Throws unless it is UTF-8, because a write-back could
 * not preserve other bytes.
 */
export function readSourceFile(root: string, file: string, limit = MAX_BACKLOG_BYTES): string | undefined {
  const path = join(root, file);
  const text = readWithinLimit(limit, path, file);
  const replacementIndex = text?.indexOf("\uFFFD") ?? -1;
  if (!text || (!text.includes("\0") && (replacementIndex < 0 || isUtf8(readFileSync(path))))) return text;
  const line = text.slice(0, Math.max(replacementIndex, 0)).split("\n").length;
  throw new InputError([createErrorProblem(file, line, "This is not UTF-8 text.", "Save it as UTF-8.")]);
}

function readWithinLimit(limit: number, path: string, file: string): string | undefined {
  try {
    const stats = ignoreMissingFile(() => statSync(path));
    if (!stats) return undefined;
    if (!stats.isFile()) throw new Error("it is not a file");
    if (stats.size > limit) throw new Error(`it is over the limit of ${limit / 1e6} MB`);
    return readFileSync(path, "utf8");
  } catch (error) {
    throw new InputError([createErrorProblem(file, 1, `The file cannot be read: ${getErrorMessage(error)}.`)]);
  }
}

/** More lines or values than this would take minutes and gigabytes to parse. */
const MAX_PART_COUNT = 1_000_000;

/** Throws if `separator`, a global pattern, matches `text` more than MAX_PART_COUNT times. */
export function assertPartLimit(file: string, text: string, separator: RegExp, partName: string): void {
  let count = 0;
  for (const _ of text.matchAll(separator)) {
    if (++count <= MAX_PART_COUNT) continue;
    const message = `The file is over the limit of ${MAX_PART_COUNT.toLocaleString("en")} ${partName}.`;
    throw new InputError([createErrorProblem(file, 1, message, "Move finished tasks out of it.")]);
  }
}
