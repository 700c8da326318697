import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { getErrorCode } from "./errors.js";

/** The action's result, or undefined where the path that it uses does not exist. */
export function ignoreMissingFile<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (getErrorCode(error) === "ENOENT" || getErrorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export const readText = (path: string): string | undefined => ignoreMissingFile(() => readFileSync(path, "utf8"));

export const listDirectory = (path: string): string[] => ignoreMissingFile(() => readdirSync(path)) ?? [];

/** Writing over a file makes some file systems flush it, which takes far longer than reading it. */
export function ensureText(path: string, text: string): void {
  if (readText(path) !== text) writeFileSync(path, text);
}

/** The parsed JSON of a file that Orchard wrote, or undefined if `path` is missing or empty. */
export const readJson = <T>(path: string): T | undefined => JSON.parse(readText(path) || "null") ?? undefined;

/** Replaces `path` in one step, so that a killed process leaves the old content or the new. */
export function writeJson(path: string, value: unknown): void {
  writeFileSync(`${path}.new`, JSON.stringify(value));
  renameSync(`${path}.new`, path);
}

/** Does not follow a symlink at `path`. */
export const getFileStats = (path: string): Stats | undefined => ignoreMissingFile(() => lstatSync(path));

/** `path` with the symlinks of its longest existing prefix resolved. */
export const resolveSymlinks = (path: string): string =>
  ignoreMissingFile(() => realpathSync.native(path)) ?? join(resolveSymlinks(dirname(path)), basename(path));

/** Gives the owner full access to each directory at or below `path`. Symlinks are not followed. */
export function makeWritable(path: string): void {
  const stats = getFileStats(path);
  if (!stats?.isDirectory()) return;
  if ((stats.mode & 0o700) !== 0o700) chmodSync(path, stats.mode | 0o700);
  for (const entry of readdirSync(path, { withFileTypes: true }))
    if (entry.isDirectory()) makeWritable(join(path, entry.name));
}

/** Removes `path` recursively, including read-only directories such as Go's module cache. */
export function removePath(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    makeWritable(path);
    rmSync(path, { recursive: true, force: true });
  }
}

/** Removes the entries of `directory` and keeps its inode, which a running sandbox may have mounted. */
export function emptyDirectory(directory: string): void {
  mkdirSync(directory, { recursive: true });
  for (const name of readdirSync(directory)) removePath(join(directory, name));
}

/** Creates a symlink at `path`, or replaces one that has another target. */
export function ensureSymlink(target: string, path: string): void {
  if (getFileStats(path)?.isSymbolicLink() && readlinkSync(path) !== target) rmSync(path, { force: true });
  mkdirSync(dirname(path), { recursive: true });
  try {
    symlinkSync(target, path, "junction");
  } catch (error) {
    if (getErrorCode(error) !== "EEXIST") throw error;
  }
}
