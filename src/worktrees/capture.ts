import { isUtf8 } from "node:buffer";
import fs from "node:fs";
import { join } from "node:path";
import { readGitBytes, splitNulFields, tryRunGit } from "../git/run.js";
import { getFileStats, readText } from "../support/files.js";
import { isContained } from "./contained-path.js";
import { isUnchanged, readGeneratedFiles } from "./generated-files.js";
import { writeGitFile } from "./private-repository.js";
import type { Worktree } from "./worktree.js";

export interface CaptureOptions {
  /** Files to capture even if they are ignored. */
  force?: readonly string[];
  /** Ignored files that are not captured even if an agent has staged them. */
  withhold?: readonly string[];
  /** An agent is working, so nothing may be moved. */
  isLive?: boolean;
  /** Missing files keep their last captured content. */
  ignoreDeletions?: boolean;
}

export interface CapturedTree {
  tree: string;
  /** The tracked files that were missing, if `ignoreDeletions` was set. */
  missingPaths: string[];
}

/** A file name that is not UTF-8 stays as bytes, so that git gets it back unchanged. */
type GitPath = string | Buffer;

/**
 * Writes the worktree's files, other than ignored and generated ones, as a tree. It avoids `git add`, which starts git
 * inside each submodule, under a config that an agent can write.
 */
export async function captureTree(worktree: Worktree, options: CaptureOptions = {}): Promise<CapturedTree> {
  const { force = [], withhold = [], isLive = false, ignoreDeletions = false } = options;
  worktree.createDirectories();
  const submodulePaths = await relinkSubmodules(worktree);
  const [differences, untracked, staged] = await Promise.all([
    readFields(worktree, ["diff-files", "-z", "--name-status", "--ignore-submodules=dirty"]),
    listNewFiles(worktree, submodulePaths, isLive),
    comparePrivateIndex(worktree),
  ]);
  const getStats = (path: GitPath): fs.Stats | undefined => getFileStats(join(worktree.root, String(path)));
  const changes = differences.flatMap((path, index) => {
    // Git cannot store a socket or a pipe that has replaced a file.
    const isDeleted = differences[index - 1] === "D" || getStats(path)?.isFIFO() || getStats(path)?.isSocket();
    return index % 2 === 1 && !staged.sparse.has(String(path)) ? { path, isDeleted } : [];
  });
  const deleted = changes.filter(({ isDeleted }) => isDeleted).map(({ path }) => path);
  const forced = [...force, ...staged.added.filter((path) => !withhold.includes(path))].filter(
    (path) => isContained(worktree.root, path) && getStats(path)?.isDirectory() === false,
  );
  const removed = new Set(ignoreDeletions ? [] : [...deleted, ...staged.removed]);
  const modified = changes.filter(({ path, isDeleted }) => !isDeleted && !removed.has(path)).map(({ path }) => path);
  await updateIndex(worktree, ["--force-remove"], [...removed]);
  await updateIndex(worktree, ["--add", "--replace", "--remove"], [...modified, ...untracked, ...forced]);
  return { tree: await worktree.git(["write-tree"]), missingPaths: ignoreDeletions ? deleted.map(String) : [] };
}

async function readFields(worktree: Worktree, args: string[]): Promise<GitPath[]> {
  const output = await readGitBytes(worktree, args);
  if (isUtf8(output)) return splitNulFields(output.toString());
  return splitNulFields(output.toString("latin1"))
    .map((field) => Buffer.from(field, "latin1"))
    .map((bytes) => (isUtf8(bytes) ? bytes.toString() : bytes));
}

async function updateIndex(worktree: Worktree, flags: string[], paths: GitPath[]): Promise<void> {
  const input = Buffer.concat(paths.flatMap((path) => [Buffer.from(path), Buffer.alloc(1)]));
  if (paths.length > 0) await worktree.git(["update-index", ...flags, "-z", "--stdin"], { input });
}

/** Git links a submodule by a relative path, which is valid only in the sandbox. Returns the declared paths. */
async function relinkSubmodules(worktree: Worktree): Promise<string[]> {
  const submodules = await worktree.listSubmodules();
  for (const { name, path } of submodules) {
    const [root, gitDirectory] = [join(worktree.root, path), join(worktree.paths.privateGitDirectory, "modules", name)];
    if (getFileStats(join(root, ".git"))?.isFile() && fs.existsSync(gitDirectory)) writeGitFile(root, gitDirectory);
  }
  return submodules.map(({ path }) => path);
}

/**
 * Git would record a repository inside the worktree as a pointer, without its files, so its `.git` is moved aside. A
 * linked worktree that an agent added is a second copy of the project, and counts as ignored.
 */
async function listNewFiles(worktree: Worktree, submodulePaths: string[], isLive: boolean): Promise<GitPath[]> {
  const generated = readGeneratedFiles(worktree);
  const paths = await readFields(worktree, ["ls-files", "-z", "--others", "--exclude-standard"]);
  const files = paths.filter((path) => !String(path).endsWith("/") && !isUnchanged(worktree, generated, String(path)));
  const repositories = paths.map(String).flatMap((path) => (path.endsWith("/") ? path.slice(0, -1) : []));
  const nested = repositories.filter((path) => !submodulePaths.includes(path));
  if (isLive || nested.length === 0) return [...files, ...repositories.filter((path) => !nested.includes(path))];
  for (const path of nested) {
    const gitPath = join(worktree.root, path, ".git");
    if (getFileStats(gitPath)?.isFile() && readText(gitPath)?.includes("/worktrees/")) worktree.addIgnoredPaths([path]);
    else
      fs.renameSync(gitPath, join(fs.mkdtempSync(join(worktree.paths.lanesDirectory, "nested-repository-")), ".git"));
  }
  return listNewFiles(worktree, submodulePaths, isLive);
}

/** What an agent has done with `git add --force`, `git rm --cached` and `git sparse-checkout`. */
interface IndexChanges {
  /** Ignored files that it has tracked, and untracked. */
  added: string[];
  removed: string[];
  /** Files that are absent from the worktree and not deleted. */
  sparse: Set<string>;
}

async function comparePrivateIndex(worktree: Worktree): Promise<IndexChanges> {
  const { privateGitDirectory } = worktree.paths;
  const env = { GIT_INDEX_FILE: join(privateGitDirectory, "index") };
  const unchanged = { added: [], removed: [], sparse: new Set<string>() };
  if (!worktree.isPrivateIndexChanged() || !getFileStats(env.GIT_INDEX_FILE)?.isFile()) return unchanged;
  const args = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
  const isSparse = fs.existsSync(join(privateGitDirectory, "info/sparse-checkout"));
  const [own, agent, tagged] = await Promise.all([
    worktree.git(args),
    tryRunGit(worktree, args, { env }),
    isSparse ? tryRunGit(worktree, ["ls-files", "-z", "-t"], { env }) : undefined,
  ]);
  if (agent.exitCode !== 0) return unchanged;
  const staged = new Set(splitNulFields(agent.stdout));
  return {
    added: [...staged],
    removed: splitNulFields(own).filter((path) => !staged.has(path)),
    sparse: new Set(
      splitNulFields(tagged?.stdout ?? "").flatMap((line) => (line.startsWith("S ") ? line.slice(2) : [])),
    ),
  };
}
