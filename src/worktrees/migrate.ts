import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Checkpoint } from "../git/checkpoint.js";
import { resolveCommit } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import { getFileStats, listDirectory, readJson, readText, removePath } from "../support/files.js";
import { recordGeneratedFiles } from "./generated-files.js";
import { getIgnoredFilesRoot } from "./ignored-files.js";
import { markClean, writeLease } from "./lease.js";
import { createLanesDirectory, getMainChannel, hashPath } from "./location.js";
import { resetPrivateRepository } from "./private-repository.js";
import type { SourceRepository } from "./source-repository.js";
import { Worktree } from "./worktree.js";

/** A lane of format 1: a linked worktree of the user's repository, with `orch-*` files in its git directory. */
export interface LinkedLane {
  gitDirectory: string;
  root: string;
}

/** The `orch-hold` file. */
interface LinkedLease {
  ref: string;
  from: Checkpoint;
  /** Begins with the task's PROMPT.md. */
  force: string[];
  withhold: string[];
  /** The mtimes of files that setup made, and of those copied from the checkout. */
  stamps: Record<string, number>;
  given: Record<string, number>;
}

/** The format 1 lanes of `repo`'s channel. After a move no directory has a channel's key, and the main channel takes them. */
export function listLinkedLanes(repo: Repo): LinkedLane[] {
  const registry = join(repo.commonDir, "worktrees");
  const main = getMainChannel(repo).store;
  const stores = [main, ...listDirectory(join(main, "channels")).map((name) => join(main, "channels", name))];
  return listDirectory(registry).flatMap((name) => {
    const gitDirectory = join(registry, name);
    const root = readText(join(gitDirectory, "orch-root"));
    if (!root) return [];
    const store = stores.find((candidate) => dirname(root).endsWith(hashPath(candidate))) ?? main;
    // In a copy of a repository, the lane still belongs to the original.
    const owner = readText(`${root}.gitdir`);
    const isOwned = !owner || owner === gitDirectory || !fs.existsSync(owner);
    return store === repo.store && isOwned ? { gitDirectory, root } : [];
  });
}

/** Converts `lane` to a worktree of a private repository, with its files, lease, commits and stash. */
export async function migrateLinkedLane(source: SourceRepository, { gitDirectory, root }: LinkedLane): Promise<void> {
  const readRecord = <T>(name: string): T | undefined => readJson<T>(join(gitDirectory, name));
  const lanesDirectory = createLanesDirectory(source.repo);
  const oldDirectory = dirname(root);
  const isTaken =
    oldDirectory !== lanesDirectory && fs.existsSync(root) && fs.existsSync(join(lanesDirectory, basename(root)));
  const worktree = Worktree.locate(source, `${basename(root)}${isTaken ? `-${hashPath(root)}` : ""}`, lanesDirectory);
  restoreSetAsideFiles(root);
  if (fs.existsSync(root)) fs.renameSync(root, worktree.root);
  const ignored = getIgnoredFilesRoot(oldDirectory);
  if (oldDirectory !== lanesDirectory && fs.existsSync(ignored)) {
    fs.cpSync(ignored, getIgnoredFilesRoot(lanesDirectory), { recursive: true });
    removePath(ignored);
  }
  if (fs.existsSync(worktree.root)) {
    worktree.createDirectories();
    const { privateGitDirectory } = worktree.paths;
    const head = await resolveCommit(source.repo, `worktrees/${basename(gitDirectory)}/HEAD`);
    resetPrivateRepository(privateGitDirectory, { source, lanesDirectory, head: head ?? "" });
    const copies = {
      "orch-index": worktree.getRecordFile("index"),
      "orch-ignore": worktree.getRecordFile("exclude"),
      "orch-private/logs/refs/stash": join(privateGitDirectory, "logs/refs/stash"),
      ...Object.fromEntries(
        ["index", "logs/HEAD", "rebase-merge", "rebase-apply"].map((name) => [name, join(privateGitDirectory, name)]),
      ),
    };
    for (const [name, destination] of Object.entries(copies).filter(([path]) =>
      fs.existsSync(join(gitDirectory, path)),
    ))
      fs.cpSync(join(gitDirectory, name), destination, { recursive: true, preserveTimestamps: true });
    worktree.linkPrivateRepository();
    await migrateSubmodules(worktree);
    const lease = readRecord<LinkedLease>("orch-hold");
    const stamps = { ...lease?.stamps, ...lease?.given };
    const generated = [...(readRecord<string[]>("orch-trusted") ?? []), ...(lease?.withhold ?? [])];
    const isEdited = (path: string): boolean =>
      path in stamps && getFileStats(join(worktree.root, path))?.mtimeMs !== stamps[path];
    recordGeneratedFiles(worktree, generated, (path) => isEdited(path) || basename(path) === "node_modules");
    markClean(worktree, readText(join(gitDirectory, "orch-known")) ?? "");
    if (lease) {
      const { ref, from, withhold, force } = lease;
      writeLease(worktree, { ref, from, withhold, taskDirectory: dirname(force[0] ?? "") });
    }
  }
  for (const path of [gitDirectory, `${root}.gitdir`]) removePath(path);
}

/** Format 1 made each submodule a clone, with its git directory inside it. */
async function migrateSubmodules(parent: Worktree): Promise<void> {
  for (const { worktree } of await parent.listSubmodules()) {
    if (!worktree || !getFileStats(join(worktree.root, ".git/index"))?.isFile()) continue;
    const { privateGitDirectory } = worktree.paths;
    fs.mkdirSync(dirname(privateGitDirectory), { recursive: true });
    fs.renameSync(join(worktree.root, ".git"), privateGitDirectory);
    worktree.createDirectories();
    worktree.linkPrivateRepository();
    fs.cpSync(join(privateGitDirectory, "index"), worktree.getRecordFile("index"), { preserveTimestamps: true });
    await migrateSubmodules(worktree);
  }
}

/** Format 1 moved a worker's ignored files to `<root>.aside` while verify ran. */
function restoreSetAsideFiles(root: string): void {
  const directory = `${root}.aside`;
  for (const [index, path] of (readJson<string[]>(join(directory, "list.json")) ?? []).entries()) {
    const [from, to] = [join(directory, String(index)), join(root, path.replace(/\/$/, ""))];
    if (!getFileStats(from) || getFileStats(to)) continue;
    fs.mkdirSync(dirname(to), { recursive: true });
    fs.renameSync(from, to);
  }
  removePath(directory);
}
