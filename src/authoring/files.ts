import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { posix, relative, resolve, sep } from "node:path";
import { InputError } from "../support/errors.js";
import { ignoreMissingFile } from "../support/files.js";

export const MAX_FILE_BYTES = 1_000_000;

export const createFileError = (file: string, line: number, message: string, remedy?: string): InputError =>
  new InputError([{ file, line, message, remedy, severity: "error" }]);

/** Returns `path` relative to `root`, with forward slashes. */
export const getRelativePath = (root: string, path: string): string => relative(root, path).replaceAll(sep, "/") || ".";

/** Normalizes a path or glob from a model. Returns undefined if it is outside the repository or inside `.git`. */
export function normalizeRepositoryPath(path: string): string | undefined {
  const normalized = posix.normalize(path.replaceAll("`", "").replaceAll("\\", "/").trim());
  return /^(?:[/~]|[a-z]:|\.$)|(?:^|\/)\.(?:\.|git)(?:\/|$)/i.test(normalized) ? undefined : normalized;
}

/** Reads a user-written UTF-8 file of at most MAX_FILE_BYTES. Returns undefined if it does not exist. */
export function readInputFile(root: string, file: string): string | undefined {
  const path = resolve(root, file);
  const stat = ignoreMissingFile(() => statSync(path));
  if (!stat) return undefined;
  if (!stat.isFile()) throw createFileError(file, 1, "This is not a file.");
  if (stat.size > MAX_FILE_BYTES) throw createFileError(file, 1, "The file is over the limit of 1 MB.", "Split it.");
  const bytes = readFileSync(path);
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw createFileError(file, 1, "This is not UTF-8 text.", "Save it as plain text or Markdown, in UTF-8.");
  }
}

/** Converts `text` to the line endings of `reference`. */
export const matchLineEndings = (reference: string, text: string): string =>
  text.replace(/\r?\n/g, reference.includes("\r\n") ? "\r\n" : "\n");

/** Hashes `text`. CRLF and LF line endings give the same digest. */
export const computeDigest = (text: string): string =>
  createHash("sha256").update(text.replaceAll("\r\n", "\n")).digest("hex").slice(0, 16);

/** Lower-case words joined by hyphens, for a file or branch name. Empty for a text with no Latin letter or digit. */
export function createSlug(text: string, length = 40): string {
  const words =
    text
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .toLowerCase()
      .match(/[a-z0-9]+/g) ?? [];
  return words.join("-").slice(0, length).replace(/-$/, "");
}
