import { execFile } from "node:child_process";
import fs from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { promisify } from "node:util";
import { getFileStats, listDirectory, readJson, readText, removePath, writeJson } from "../support/files.js";
import type { Worktree } from "./worktree.js";

/** What a full setup left in a worktree. */
export interface InstallationRecord {
  /** Identifies the setup command and the files that decide what it installs. */
  key: string;
  /** Whether setup generates files in node_modules, which rules out reuse. The first rebuild finds that out. */
  generatesModules?: boolean;
  /** Directories of installed dependencies, which later checkouts keep. */
  directories: string[];
  /** The other untracked paths, which later checkouts delete and setup must make again. */
  outputs: string[];
}

const RECORD = "installation.json";
/** Every path in the dependency directories, NUL-separated. */
const LISTING = "dependency-listing";
/** Written after a full setup. A file in node_modules with a later ctime is not as the package manager left it. */
const INSTALL_STAMP = "install-stamp";
/** Written after every setup, for the other directories, which uv or Composer update each time. */
const SETUP_STAMP = "setup-stamp";

/** Selects state that would make an incremental build skip outputs which have been deleted. It is never kept. */
const BUILD_STATE = [
  "(",
  "-name",
  "*tsbuildinfo",
  "-o",
  "-path",
  "*/node_modules/.cache/*",
  "-o",
  "-path",
  "*/node_modules/.tmp/*",
  ")",
];

/** Dependency directories, and the files beside or inside them that show them to be that. */
const DIRECTORY_MARKERS = new Map([
  ["node_modules", ["node_modules"]],
  ["vendor", ["composer.json", "Gemfile", "go.mod"]],
  ["deps", ["mix.exs"]],
  ["Pods", ["Podfile"]],
  [".pixi", [".pixi"]],
]);

export const readInstallation = (worktree: Worktree): InstallationRecord | undefined =>
  readJson(worktree.getRecordFile(RECORD));

export const deleteInstallationRecord = (worktree: Worktree): void =>
  fs.rmSync(worktree.getRecordFile(RECORD), { force: true });

function isDependencyDirectory(path: string): boolean {
  const markers = [`${basename(path)}/pyvenv.cfg`, ...(DIRECTORY_MARKERS.get(basename(path)) ?? [])];
  return !!getFileStats(path)?.isDirectory() && markers.some((marker) => fs.existsSync(join(dirname(path), marker)));
}

/** Whether `path` holds only symlinks into node_modules and their ignore files, as an installer makes them. */
function isLinkDirectory(path: string): boolean {
  const isLink = (entry: fs.Dirent): boolean =>
    entry.isSymbolicLink()
      ? fs.readlinkSync(join(path, entry.name)).includes("node_modules")
      : entry.name === ".gitignore" || isLinkDirectory(join(path, entry.name));
  const entries = getFileStats(path)?.isDirectory() ? fs.readdirSync(path, { withFileTypes: true }) : [];
  return entries.length > 0 && entries.every(isLink);
}

/** Records the result of a full setup, which left the untracked `paths`. */
export async function recordInstallation(
  worktree: Worktree,
  identity: Pick<InstallationRecord, "key" | "generatesModules">,
  paths: string[],
): Promise<void> {
  const directories = paths.filter((path) =>
    [isDependencyDirectory, isLinkDirectory].some((test) => test(join(worktree.root, path))),
  );
  const listing = await findPaths(worktree, directories, ["!", ...BUILD_STATE]);
  fs.writeFileSync(worktree.getRecordFile(LISTING), listing?.join("\0") ?? "");
  for (const stamp of [INSTALL_STAMP, SETUP_STAMP]) fs.writeFileSync(worktree.getRecordFile(stamp), "setup");
  writeJson(worktree.getRecordFile(RECORD), {
    ...identity,
    directories,
    outputs: paths.filter((path) => !directories.includes(path)),
  });
}

export function recordRebuild(worktree: Worktree, installation: InstallationRecord): void {
  fs.writeFileSync(worktree.getRecordFile(SETUP_STAMP), "setup");
  writeJson(worktree.getRecordFile(RECORD), { ...installation, generatesModules: false });
}

const isNodeModules = (path: string): boolean => posix.basename(path) === "node_modules";

/**
 * Removes what has been added to the dependency directories since setup, such as caches. Returns false if an installed
 * file was edited or deleted. It compares ctimes, which no program can set, so it reads no file's content.
 */
export async function restoreDependencies(worktree: Worktree, { directories }: InstallationRecord): Promise<boolean> {
  const groups = Map.groupBy(directories, (path) => (isNodeModules(path) ? INSTALL_STAMP : SETUP_STAMP));
  const results = await Promise.all(
    [...groups].map(([stamp, paths]) =>
      findPaths(worktree, paths, ["(", "-cnewer", worktree.getRecordFile(stamp), "-o", ...BUILD_STATE, ")"]),
    ),
  );
  if (results.includes(undefined)) return false;
  const changedPaths = results.flatMap((paths) => paths ?? []);
  if (changedPaths.length === 0) return true;
  const listing = readText(worktree.getRecordFile(LISTING))?.split("\0") ?? [];
  const installed = new Set(listing);
  const changedDirectories = new Set<string>();
  for (const path of changedPaths) {
    const absolutePath = join(worktree.root, path);
    if (!installed.has(path)) removePath(absolutePath);
    else if (getFileStats(absolutePath)?.isDirectory()) changedDirectories.add(path);
    else if (!isLockFile(path)) return false;
  }
  const expectedPaths = listing.filter((path) => changedDirectories.has(posix.dirname(path)));
  const actualPaths = new Set(
    [...changedDirectories].flatMap((path) =>
      listDirectory(join(worktree.root, path)).map((name) => `${path}/${name}`),
    ),
  );
  return expectedPaths.every((path) => actualPaths.has(path));
}

/** Whether anything has written to node_modules since the install, other than caches and a package manager's own state. */
export async function hasGeneratedModules(worktree: Worktree, { directories }: InstallationRecord): Promise<boolean> {
  const modules = directories.filter(isNodeModules);
  const paths = await findPaths(worktree, modules, ["-type", "f", "-cnewer", worktree.getRecordFile(INSTALL_STAMP)]);
  return (
    paths?.some((path) => !/node_modules\/\.(?:[^/]+$|(?:cache|tmp|vite[^/]*|bin|pnpm-[^/]+)\/)/.test(path)) ?? true
  );
}

/** uv, pnpm and Yarn rewrite these without changing what is installed. */
const isLockFile = (path: string): boolean =>
  /\/(?:\.lock|\.pnpm-workspace-state[\w-]*\.json|\.yarn-(?:integrity|state\.yml))$/.test(path);

/** Runs find(1), which is several times as fast as a walk in Node. Undefined if it fails. */
async function findPaths(worktree: Worktree, directories: string[], tests: string[]): Promise<string[] | undefined> {
  if (directories.length === 0) return [];
  // Python checks its bytecode against the sources.
  const args = [...directories.map((path) => `./${path}`), "-name", "__pycache__", "-prune", "-o", ...tests, "-print0"];
  const options = { cwd: worktree.root, env: worktree.repo.env, maxBuffer: 1_000_000_000 };
  return promisify(execFile)("find", args, options).then(
    ({ stdout }) => stdout.split("\0").filter(Boolean),
    () => undefined,
  );
}
