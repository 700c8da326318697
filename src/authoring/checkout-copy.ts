import { cpSync, lstatSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { listFiles } from "../git/files.js";
import type { Repo } from "../git/repo.js";
import { listWorktreeIncludeFiles } from "../git/status.js";
import { readText } from "../support/files.js";

/** Runs `use` in a temporary copy of the checkout, uncommitted changes included, so that it can write files. */
export async function withCheckoutCopy<T>(repo: Repo, use: (directory: string) => Promise<T>): Promise<T> {
  const included = readText(join(repo.root, ".worktreeinclude")) ? await listWorktreeIncludeFiles(repo) : [];
  const files = new Set([...(await listFiles(repo)), ...included]);
  const directory = mkdtempSync(join(tmpdir(), "orch-verify-"));
  try {
    for (const file of [...files].filter((name) => lstatSync(join(repo.root, name), { throwIfNoEntry: false }))) {
      cpSync(join(repo.root, file), join(directory, file), { recursive: true, verbatimSymlinks: true });
    }
    return await use(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true, maxRetries: 3 });
  }
}
