import { createHash, randomBytes } from "node:crypto";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { assertRepositoryExists, type Repo } from "../git/repo.js";
import { listDirectory, readJson, readText, removePath, resolveSymlinks, writeJson } from "../support/files.js";
import { getHomeDirectory } from "../support/paths.js";

/** `lanes.json` in the store. It moves with the repository, so a renamed checkout still finds its lanes. */
interface LanesRecord {
  /** Random. The lanes directory holds a copy, so a new clone at the same path does not take it. */
  id: string;
  directory: string;
  /** The store's path when the record was written. */
  store: string;
}

const OWNER_FILE = ".owner";

const getRecordFile = (store: string): string => join(store, "lanes.json");

export const hashPath = (path: string): string => createHash("sha256").update(path).digest("hex").slice(0, 10);

/** Holds the worktrees of every repository. macOS uses it too: its own state path has a space, which breaks builds. */
export function getStateDirectory(env: NodeJS.ProcessEnv): string {
  const { XDG_STATE_HOME = "" } = env;
  return resolveSymlinks(
    join(isAbsolute(XDG_STATE_HOME) ? XDG_STATE_HOME : join(getHomeDirectory(env), ".local", "state"), "orchard"),
  );
}

/** Holds what the engine knows about each worktree. It lies in the user's git directory, which no agent can write. */
export const getMetadataRoot = (repo: Repo): string => join(repo.store, "worktrees");

/** Whether the store was copied from one that still exists, so that its worktrees belong to the original. */
export function isCopiedStore(repo: Repo): boolean {
  const record = readJson<LanesRecord>(getRecordFile(repo.store));
  if (!record || record.store === repo.store) return false;
  return readJson<LanesRecord>(getRecordFile(record.store))?.id === record.id;
}

function readRecord(repo: Repo): LanesRecord {
  const record = isCopiedStore(repo) ? undefined : readJson<LanesRecord>(getRecordFile(repo.store));
  const stateDirectory = getStateDirectory(repo.env);
  // A changed XDG_STATE_HOME takes effect once `orch clean` has removed the worktrees.
  if (record && (dirname(record.directory) === stateDirectory || listDirectory(getMetadataRoot(repo)).length > 0))
    return { ...record, store: repo.store };
  const id = randomBytes(5).toString("hex");
  const project = basename(dirname(repo.commonDir))
    .replace(/[^\w-]+/g, "-")
    .slice(0, 24);
  const preferred = join(stateDirectory, `${project}-${hashPath(repo.store)}`);
  const isTaken = existsSync(join(preferred, OWNER_FILE));
  return { id, directory: isTaken ? join(stateDirectory, `${project}-${id}`) : preferred, store: repo.store };
}

/** Lanes lie outside the repository: inside it, tools would find the checkout's node_modules and configs. */
export const getLanesDirectory = (repo: Repo): string => readRecord(repo).directory;

export const getLaneDirectory = (repo: Repo, lane: number): string => join(getLanesDirectory(repo), `lane-${lane}`);

/** Creates the lanes directory if necessary, and records it in the store. */
export function createLanesDirectory(repo: Repo): string {
  assertRepositoryExists(repo);
  const record = readRecord(repo);
  for (const directory of [record.directory, repo.store]) mkdirSync(directory, { recursive: true, mode: 0o700 });
  if (readText(getRecordFile(repo.store)) !== JSON.stringify(record)) writeJson(getRecordFile(repo.store), record);
  if (!existsSync(join(record.directory, OWNER_FILE))) writeFileSync(join(record.directory, OWNER_FILE), record.id);
  return record.directory;
}

/** Ten hexadecimal digits that differ for each repository and channel, and do not change when the checkout moves. */
export const getRepositoryKey = (repo: Repo): string => getLanesDirectory(repo).slice(-10);

/** The main channel of `repo`, whose lanes directory also holds the package caches of every channel. */
export const getMainChannel = (repo: Repo): Repo => ({ ...repo, store: join(repo.commonDir, "orch") });

/** The entries of `lanesDirectory` that may be the only copy of somebody's files, and that only the user deletes. */
export const listKeptPaths = (lanesDirectory: string): string[] =>
  listDirectory(lanesDirectory)
    .filter((name) => /^ignored$|\.lost-\d+$|nested-/.test(name))
    .map((name) => join(lanesDirectory, name));

/** Removes the lanes directory if nothing is left in it but Orchard's own links. */
export function removeLanesDirectory(repo: Repo): void {
  const directory = getLanesDirectory(repo);
  if (listDirectory(getMetadataRoot(repo)).length > 0) return;
  removePath(join(directory, "borrowed"));
  if (listDirectory(directory).every((name) => name === OWNER_FILE)) removePath(directory);
}
