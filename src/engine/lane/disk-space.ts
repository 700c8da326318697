import { existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ignoreMissingFile } from "../../support/files.js";

/** Below this, a write of a build or an install may already have failed. */
const LOW_BYTES = 50_000_000;
const FULL_BYTES = 256_000;
const LOW_INODE_COUNT = 1000;

/** Free bytes on the file system of `directory`, or 0 if it has almost no inodes left. */
function getFreeBytes(directory: string): number {
  const stats = ignoreMissingFile(() => statfsSync(directory));
  if (!stats) return Number.POSITIVE_INFINITY;
  return stats.files > 0 && stats.ffree < LOW_INODE_COUNT ? 0 : stats.bavail * stats.bsize;
}

export const isDiskLow = (directory: string): boolean => getFreeBytes(directory) < LOW_BYTES;

/**
 * Whether the batch must pause for the file system of `directory`. It is `low` only once, until space is freed, so that
 * the user can resume on a small disk. `store` keeps that fact.
 */
export function checkDiskSpace(directory: string, store: string): "low" | "full" | undefined {
  const freeBytes = getFreeBytes(directory);
  const marker = join(store, "low-disk-reported");
  if (freeBytes < FULL_BYTES) return "full";
  if (freeBytes >= LOW_BYTES) return void rmSync(marker, { force: true });
  if (existsSync(marker)) return undefined;
  writeFileSync(marker, "");
  return "low";
}
