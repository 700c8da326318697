import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Checkpoint } from "../git/checkpoint.js";
import type { Repo } from "../git/repo.js";
import { listDirectory, readJson, readText, writeJson } from "../support/files.js";
import { getMetadataRoot } from "./location.js";
import type { Worktree } from "./worktree.js";

/** Says whose work a worktree holds. While a lease exists, nothing resets the worktree without saving it. */
export interface WorktreeLease {
  /** Where checkpoints go. */
  ref: string;
  from: Checkpoint;
  /** Relative to the worktree. */
  taskDirectory: string;
  /** Files that are never captured. */
  withhold: string[];
}

const LEASE_RECORD = "lease.json";
const COMMIT_RECORD = "clean-commit";

export const readLease = (worktree: Worktree): WorktreeLease | undefined =>
  readJson(worktree.getRecordFile(LEASE_RECORD));

/** Whether any worktree of `repo` has a lease. */
export const hasLease = (repo: Repo): boolean =>
  listDirectory(getMetadataRoot(repo)).some((name) => existsSync(join(getMetadataRoot(repo), name, LEASE_RECORD)));

export const writeLease = (worktree: Worktree, lease: WorktreeLease): void =>
  writeJson(worktree.getRecordFile(LEASE_RECORD), lease);

/** The commit whose files the worktree should hold. Empty if its files are disposable. */
export const readCleanCommit = (worktree: Worktree): string => readText(worktree.getRecordFile(COMMIT_RECORD)) ?? "";

/** Ends the lease, and records that the files are those of `commit`, so that any difference is somebody's edit. */
export function markClean(worktree: Worktree, commit: string): void {
  writeFileSync(worktree.getRecordFile(COMMIT_RECORD), commit);
  rmSync(worktree.getRecordFile(LEASE_RECORD), { force: true });
}
