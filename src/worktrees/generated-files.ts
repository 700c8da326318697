import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { getFileStats, readJson, writeJson } from "../support/files.js";
import type { Worktree } from "./worktree.js";

const RECORD = "generated.json";

/** The untracked files that setup made or that were copied from the checkout: a stamp of each, by path. */
export type GeneratedFiles = Record<string, string>;

export const readGeneratedFiles = (worktree: Worktree): GeneratedFiles =>
  Object.assign(Object.create(null), readJson(worktree.getRecordFile(RECORD)));

export function getFileStamp(path: string): string | undefined {
  const stats = getFileStats(path);
  return stats && `${stats.size} ${stats.mtimeMs}`;
}

/** A generated file is nobody's work until it is changed. */
export const isUnchanged = (worktree: Worktree, generated: GeneratedFiles, path: string): boolean =>
  path in generated && generated[path] === getFileStamp(join(worktree.root, path));

/** Records the files at or below `paths`, except below those that `isSkipped` selects. */
export function recordGeneratedFiles(
  worktree: Worktree,
  paths: readonly string[],
  isSkipped: (path: string) => boolean = () => false,
): void {
  const file = worktree.getRecordFile(RECORD);
  if (paths.length === 0 && !existsSync(file)) return;
  const generated: GeneratedFiles = Object.create(null);
  const visit = (path: string): void => {
    const absolutePath = join(worktree.root, path);
    if (isSkipped(path)) return;
    if (getFileStats(absolutePath)?.isDirectory())
      for (const name of readdirSync(absolutePath)) visit(`${path}/${name}`);
    else generated[path] = getFileStamp(absolutePath) ?? "";
  };
  for (const path of paths) visit(path.replace(/\/$/, ""));
  writeJson(file, generated);
}
