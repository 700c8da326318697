import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { ignoreMissingFile } from "../support/files.js";
import type { Repo } from "./repo.js";
import { type GitContext, runGit, tryRunGit } from "./run.js";

/** Makes git wait up to 15 s for a ref lock that another process holds. */
const LOCK_TIMEOUT_FLAGS = ["-c", "core.filesRefLockTimeout=15000", "-c", "core.packedRefsTimeout=15000"];

export const getBranchRef = (branch: string): string => `refs/heads/${branch}`;

/** Git prints another name for shorthand such as `@{-1}`. */
export const isBranchName = async (context: GitContext, name: string): Promise<boolean> =>
  (await tryRunGit(context, ["check-ref-format", "--branch", name])).stdout === `${name}\n`;

/** Sets `ref` to `commit`. Fails if `expected` is provided and differs from its value; "" requires that it not exist. */
export async function updateRef(context: GitContext, ref: string, commit: string, expected?: string): Promise<void> {
  await runGit(context, [
    ...LOCK_TIMEOUT_FLAGS,
    "update-ref",
    "-m",
    "orch",
    ref,
    commit,
    ...(expected === undefined ? [] : [expected]),
  ]);
}

export async function deleteRefs(context: GitContext, refs: readonly string[]): Promise<void> {
  await runGit(context, [...LOCK_TIMEOUT_FLAGS, "update-ref", "--stdin"], {
    input: refs.map((ref) => `delete ${ref}\n`).join(""),
  });
}

export interface Ref {
  name: string;
  commit: string;
  /** The worktree that has this branch checked out, or "". */
  worktree: string;
}

export async function listRefs(context: GitContext, ...patterns: string[]): Promise<Ref[]> {
  const output = await runGit(context, [
    "for-each-ref",
    "--format=%(refname) %(objectname) %(worktreepath)",
    ...patterns,
  ]);
  return output.split("\n").flatMap((line) => {
    const [name, commit, ...worktree] = line.split(" ");
    return name && commit ? { name, commit, worktree: worktree.join(" ") } : [];
  });
}

/** Null on a detached HEAD. */
export async function getCurrentBranch(context: GitContext): Promise<string | null> {
  const { exitCode, stdout } = await tryRunGit(context, ["symbolic-ref", "-q", "HEAD"]);
  return exitCode === 0 ? stdout.trim().replace("refs/heads/", "") : null;
}

/** Removes the locks that a killed batch left on its own refs. */
export function removeStaleLocks(repo: Repo, batch: { id: string; branch: string }): void {
  const directory = join(repo.commonDir, "refs/orch", batch.id);
  const names = ignoreMissingFile(() => readdirSync(directory, { recursive: true, encoding: "utf8" })) ?? [];
  const locks = names.filter((name) => name.endsWith(".lock")).map((name) => join(directory, name));
  for (const lock of [...locks, join(repo.commonDir, `${getBranchRef(batch.branch)}.lock`)])
    rmSync(lock, { force: true });
}
