import fs from "node:fs";
import { basename, dirname, join, posix } from "node:path";
import { splitNulFields, tryRunGit } from "../git/run.js";
import { getFileStats, listDirectory, makeWritable, removePath } from "../support/files.js";
import { createPathMatcher, listPathPrefixes } from "../support/paths.js";
import { isContained } from "./contained-path.js";
import { readInstallation } from "./dependencies.js";
import { isUnchanged, readGeneratedFiles } from "./generated-files.js";
import { ALWAYS_IGNORED, type Worktree } from "./worktree.js";

const CACHE_NAMES = new Set([
  ...ALWAYS_IGNORED,
  ...[".next", ".nuxt", ".svelte-kit", ".nx", ".turbo", ".parcel-cache", ".eslintcache", ".gradle", ".tox"],
]);
/** Build directories, and the sibling files that show them to be that. */
const BUILD_MANIFESTS = new Map([
  ["target", ["pom.xml"]],
  ["build", ["build.gradle", "build.gradle.kts"]],
]);

export const getIgnoredFilesRoot = (lanesDirectory: string): string => join(lanesDirectory, "ignored");

/** Where the ignored files of the attempt with checkpoints under `ref` are kept. */
export const getIgnoredFilesDirectory = (worktree: Worktree, ref: string): string =>
  join(getIgnoredFilesRoot(worktree.paths.lanesDirectory), ref.replace("refs/orch/", ""));

/** Whether a tool made `path`, and can make it again. CACHEDIR.TAG is the standard mark of such a directory. */
function isCache(path: string): boolean {
  const name = basename(path);
  const markers = [`${name}/CACHEDIR.TAG`, `${name}/pyvenv.cfg`, ...(BUILD_MANIFESTS.get(name) ?? [])];
  if (CACHE_NAMES.has(name) || name.endsWith(".tsbuildinfo")) return true;
  return markers.some((marker) => fs.existsSync(join(dirname(path), marker)));
}

/** The ignored files and directories that somebody wrote or edited since setup. A directory ends in a slash. */
async function listWrittenPaths(worktree: Worktree): Promise<string[]> {
  const generated = readGeneratedFiles(worktree);
  const dependencies = readInstallation(worktree)?.directories ?? [];
  const mixedDirectories = new Set([...Object.keys(generated), ...dependencies].flatMap(listPathPrefixes));
  const visit = (path: string): string[] => {
    const absolutePath = join(worktree.root, path);
    const stats = getFileStats(absolutePath);
    if (!stats || dependencies.includes(path) || isCache(absolutePath)) return [];
    if (!stats.isDirectory()) return isUnchanged(worktree, generated, path) ? [] : [path];
    makeWritable(absolutePath);
    const names = listDirectory(absolutePath);
    if (mixedDirectories.has(path)) return names.flatMap((name) => visit(`${path}/${name}`));
    return names.length > 0 ? [`${path}/`] : [];
  };
  return (await worktree.listUntracked({ ignoredOnly: true })).flatMap((path) => visit(path.replace(/\/$/, "")));
}

/**
 * Moves the ignored files that somebody wrote to a directory named after `ref`, where neither the next task nor
 * `orch clean` removes them, and returns their paths. They get no ref, because projects ignore their secrets too.
 */
export async function moveIgnoredFiles(worktree: Worktree, ref: string): Promise<string[]> {
  const paths = await listWrittenPaths(worktree);
  for (const path of paths.map((entry) => entry.replace(/\/$/, "")))
    movePath(worktree.root, getIgnoredFilesDirectory(worktree, ref), path);
  return paths;
}

/** Keeps copies of `paths`, which are in a checkpoint but will not land, with the ignored files of `ref`. */
export function copyExcludedFiles(worktree: Worktree, ref: string, paths: readonly string[]): void {
  for (const path of paths.filter((entry) => getFileStats(join(worktree.root, entry))?.isFile()))
    fs.cpSync(join(worktree.root, path), join(getIgnoredFilesDirectory(worktree, ref), path));
}

/** Moves back the files that the task's latest attempt left, where git still ignores them. */
export async function restoreIgnoredFiles(worktree: Worktree, ref: string): Promise<void> {
  const taskDirectory = dirname(getIgnoredFilesDirectory(worktree, ref));
  const attempt = listDirectory(taskDirectory)
    .sort((a, b) => a.localeCompare(b, "en", { numeric: true }))
    .at(-1);
  if (attempt === undefined) return;
  const directory = join(taskDirectory, attempt);
  const isInSubmodule = createPathMatcher((await worktree.listSubmodules()).map(({ path }) => path));
  const paths = listFiles(directory, "").filter((path) => isContained(worktree.root, path) && !isInSubmodule(path));
  const { stdout } = await tryRunGit(worktree, ["check-ignore", "-z", "--stdin"], { input: paths.join("\0") });
  for (const path of splitNulFields(stdout)) movePath(directory, worktree.root, path);
  if (listFiles(directory, "").length === 0) removePath(directory);
}

const listFiles = (root: string, directory: string): string[] =>
  fs.readdirSync(join(root, directory), { withFileTypes: true }).flatMap((entry) => {
    const path = posix.join(directory, entry.name);
    return entry.isDirectory() ? listFiles(root, path) : path;
  });

/** Directories are merged, and a file replaces what is at its destination. */
function movePath(sourceRoot: string, destinationRoot: string, path: string): void {
  const [source, destination] = [join(sourceRoot, path), join(destinationRoot, path)];
  if (getFileStats(source)?.isDirectory() && getFileStats(destination)?.isDirectory()) {
    for (const name of fs.readdirSync(source)) movePath(sourceRoot, destinationRoot, `${path}/${name}`);
    return;
  }
  // A file or symlink that an earlier move left cannot stand where a directory is needed.
  for (const prefix of listPathPrefixes(path).slice(0, -1))
    if (getFileStats(join(destinationRoot, prefix))?.isDirectory() === false) removePath(join(destinationRoot, prefix));
  removePath(destination);
  fs.mkdirSync(dirname(destination), { recursive: true });
  fs.renameSync(source, destination);
}
