import { cpSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { readText, resolveSymlinks } from "../../support/files.js";
import { containsPath } from "../../support/paths.js";
import { runCommand } from "../lane/command.js";
import type { ManagedWorktree } from "../lane/managed-worktree.js";
import { type ClaimGate, createRework } from "./gate.js";

/**
 * Runs the checkout's pre-commit hook with the task's work staged, as a commit of it would. What the hook rewrites, as
 * a formatter does, becomes part of the work.
 */
export const hookGate: ClaimGate = {
  name: "hook",
  async check({ iteration }) {
    const { worktree, channel, work } = iteration;
    const hook = worktree.host.git.preCommit;
    if (!hook || !worktree.host.settings.hooks) return undefined;
    await worktree.files.checkout(work.commit, work.base);
    const result = await runCommand(worktree, channel, "The pre-commit hook", [exposeHook(worktree, hook)]);
    await iteration.save("after the pre-commit hook");
    if (result.kind !== "exited") return result;
    return result.passed ? undefined : createRework("hook", [result.output]);
  },
};

/** A path at which the lane's processes find the user's version of `hook`, although the sandbox hides the checkout. */
function exposeHook({ root, host: { repo }, files: worktree }: ManagedWorktree, hook: string): string {
  const path = resolveSymlinks(hook);
  const { privateGitDirectory } = worktree.paths;
  if (![repo.root, repo.commonDir].some((directory) => containsPath(directory, path))) return path;
  // Husky's hooks lie in `_`, and call the user's scripts in the directory above.
  const isHusky = basename(dirname(path)) === "_";
  const relativePath = relative(repo.root, path);
  const isTracked = !isHusky && !containsPath(repo.commonDir, path);
  // A tracked hook may find other files of the project relative to itself.
  if (isTracked && readText(join(root, relativePath)) === readText(path)) return `./${relativePath}`;
  const source = isHusky ? dirname(dirname(path)) : dirname(path) === repo.root ? path : dirname(path);
  const copy = join(privateGitDirectory, source === path ? basename(path) : "checkout-hooks");
  cpSync(source, copy, { recursive: true, dereference: true });
  return join(copy, relative(source, path));
}
