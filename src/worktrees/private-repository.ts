import fs from "node:fs";
import { join } from "node:path";
import { emptyDirectory, ensureSymlink, getFileStats, listDirectory, readText, removePath } from "../support/files.js";
import { hashPath } from "./location.js";
import { formatPrivateConfig } from "./private-config.js";
import type { SourceRepository } from "./source-repository.js";

/** Copied from the user's git directory: the shallow boundary, local patterns, and the keys of encrypting filters. */
const COPIED_PATHS = ["shallow", "info/exclude", "info/attributes", "git-crypt", "crypt"];
/** HEAD is on a branch, as in a fresh clone. */
const BRANCH = "refs/heads/orch-worktree";
/** Git LFS looks for `lfs` beside an alternate object directory. */
const BORROWED_DIRECTORIES = ["objects", "lfs"];

/**
 * Symlinks to the object stores of `source`, by link path. The sandbox hides the user's git directory, and mounts each
 * target at its link's path, so that one alternates file is valid inside and outside.
 */
export function listBorrowedDirectories(source: SourceRepository, lanesDirectory: string): Map<string, string> {
  const { commonDir } = source.repo;
  const directory = join(lanesDirectory, "borrowed", hashPath(commonDir));
  return new Map(BORROWED_DIRECTORIES.map((name) => [join(directory, name), join(commonDir, name)]));
}

/**
 * Makes `gitDirectory` a new repository with a branch at `head`, a copy of the user's refs and hooks, and no remote.
 * It writes files instead of running git, because it runs for every iteration and every verification.
 */
export function resetPrivateRepository(
  gitDirectory: string,
  { source, lanesDirectory, head }: { source: SourceRepository; lanesDirectory: string; head: string },
): void {
  const { commonDir } = source.repo;
  const borrowed = listBorrowedDirectories(source, lanesDirectory);
  for (const [link, target] of borrowed) ensureSymlink(target, link);
  emptyDirectory(gitDirectory);
  for (const name of ["objects/info", "refs/heads", "info", "hooks"])
    fs.mkdirSync(join(gitDirectory, name), { recursive: true });
  const files = {
    HEAD: `ref: ${BRANCH}\n`,
    [BRANCH]: `${head}\n`,
    config: formatPrivateConfig(source),
    "packed-refs": source.packedRefs,
    "objects/info/alternates": `${borrowed.keys().next().value}\n`,
  };
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(join(gitDirectory, name), text);
  const hooks = listDirectory(join(commonDir, "hooks")).flatMap((name) =>
    name.endsWith(".sample") ? [] : `hooks/${name}`,
  );
  for (const path of [...COPIED_PATHS, ...hooks].filter((name) => fs.existsSync(join(commonDir, name))))
    fs.cpSync(join(commonDir, path), join(gitDirectory, path), { recursive: true, dereference: true });
}

export function writeGitFile(root: string, gitDirectory: string): void {
  const [path, text] = [join(root, ".git"), `gitdir: ${gitDirectory}\n`];
  if (getFileStats(path)?.isFile() && readText(path) === text) return;
  removePath(path);
  fs.writeFileSync(path, text);
}

/** What an agent has done to its repository. The files are read as text, so its config and hooks never take effect. */
export interface PrivateState {
  head?: string;
  /** The tips of its branches and tags, and its stash entries. */
  refCommits: string[];
  /** Every commit that HEAD has been at. */
  reflogCommits: string[];
  /** Whether every move of HEAD was a commit, which leaves the files as they are. */
  hasOnlyCommitted: boolean;
  /** The state before an unfinished rebase: its autostash if there is one, or else the original HEAD. */
  rebaseOrigin?: string;
}

const OBJECT_ID = /\b(?!0+\b)(?:[\da-f]{64}|[\da-f]{40})\b/g;

export function readPrivateState(gitDirectory: string, source: SourceRepository): PrivateState {
  const readFile = (name: string): string =>
    (getFileStats(join(gitDirectory, name))?.isFile() && readText(join(gitDirectory, name))) || "";
  const listIds = (name: string): string[] => readFile(name).match(OBJECT_ID) ?? [];
  const packedRefs = readFile("packed-refs");
  const inheritedRefs = new Set(packedRefs === source.packedRefs ? [] : source.packedRefs.split("\n"));
  const repacked =
    packedRefs === source.packedRefs ? [] : packedRefs.split("\n").filter((line) => !inheritedRefs.has(line));
  const looseRefs = getFileStats(join(gitDirectory, "refs"))?.isDirectory()
    ? fs.readdirSync(join(gitDirectory, "refs"), { recursive: true, encoding: "utf8" })
    : [];
  const branch = /^ref: (refs\/\S+)/.exec(readFile("HEAD"))?.[1];
  const packedHead = (): string | undefined =>
    packedRefs
      .split("\n")
      .find((line) => line.endsWith(` ${branch}`))
      ?.split(" ")[0];
  const rebaseFiles = ["autostash", "orig-head"].flatMap((name) => [`rebase-merge/${name}`, `rebase-apply/${name}`]);
  return {
    head: branch ? (listIds(branch)[0] ?? packedHead()) : listIds("HEAD")[0],
    refCommits: [
      ...[...looseRefs.map((name) => `refs/${name}`), "logs/refs/stash"].flatMap(listIds),
      ...(repacked.join("\n").match(OBJECT_ID) ?? []),
    ],
    reflogCommits: listIds("logs/HEAD"),
    hasOnlyCommitted: /\tcommit/.test(readFile("logs/HEAD")) && !/\t(?!commit)/.test(readFile("logs/HEAD")),
    rebaseOrigin: rebaseFiles.flatMap(listIds)[0],
  };
}
