import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { createPathMatcher } from "../support/paths.js";
import type { Repo } from "./repo.js";
import { type GitContext, runGit, splitNulFields, tryRunGit } from "./run.js";

export const getTreeId = (context: GitContext, commit: string): Promise<string> =>
  runGit(context, ["rev-parse", "--verify", `${commit}^{tree}`]);

export const readCommitMessage = (context: GitContext, commit: string): Promise<string> =>
  runGit(context, ["log", "-1", "--no-show-signature", "--format=%B", commit]);

/** Writes the files of `commit` under `paths` into `tempDirectory`, and returns the root directory of the export. */
export async function exportPaths(repo: Repo, commit: string, paths: string[], tempDirectory: string): Promise<string> {
  const root = join(tempDirectory, "files");
  mkdirSync(root);
  const env = { GIT_INDEX_FILE: join(tempDirectory, "index"), GIT_LFS_SKIP_SMUDGE: "1" };
  const isSelected = paths.includes(".") ? (): boolean => true : createPathMatcher(paths);
  await runGit(repo, ["-c", "core.splitIndex=false", "read-tree", commit], { env });
  const files = splitNulFields(await runGit(repo, ["ls-files", "-z"], { env })).filter(isSelected);
  await runGit(repo, ["checkout-index", "-z", "--stdin", `--prefix=${root}/`], { env, input: files.join("\0") });
  return root;
}

/** Adds `path` to `info/exclude` unless it is already ignored. `path` must contain no glob characters. */
export async function excludeLocally(repo: Repo, path: string): Promise<void> {
  if ((await tryRunGit(repo, ["check-ignore", "-q", "--no-index", path])).exitCode === 0) return;
  mkdirSync(join(repo.commonDir, "info"), { recursive: true });
  appendFileSync(join(repo.commonDir, "info/exclude"), `\n/${path}\n`);
}
