import { existsSync } from "node:fs";
import { dirname, join, posix } from "node:path";
import picomatch from "picomatch";
import { getFileStats, listDirectory, readText, removePath } from "../support/files.js";
import { listPathPrefixes } from "../support/paths.js";
import type { Worktree } from "./worktree.js";

/** The parts of Cargo's `target` that it checks against the sources. It links the final artifacts again. */
const isCargoCacheEntry = picomatch(["CACHEDIR.TAG", ".rustc_info.json", "*/{deps,incremental,.fingerprint}"], {
  dot: true,
});

/** Removes every untracked path, ignored or not, except `keptPaths` and compiler caches. */
export async function removeUntracked(worktree: Worktree, keptPaths: readonly string[]): Promise<void> {
  const untracked = (await worktree.listUntracked()).map((path) => path.replace(/\/$/, ""));
  const kept = new Set([...keptPaths, ...untracked.flatMap((path) => listCargoCaches(worktree.root, path))]);
  const ancestors = new Set([...kept].flatMap(listPathPrefixes));
  const visit = (path: string): void => {
    const absolutePath = join(worktree.root, path);
    const isSymlink = getFileStats(absolutePath)?.isSymbolicLink();
    if (isSymlink || !ancestors.has(path)) removePath(absolutePath);
    else if (!kept.has(path)) for (const name of listDirectory(absolutePath)) visit(`${path}/${name}`);
  };
  for (const path of untracked) visit(path);
}

function listCargoCaches(root: string, path: string): string[] {
  const directory = join(root, path);
  if (![join(directory, "CACHEDIR.TAG"), join(dirname(directory), "Cargo.toml")].every(existsSync)) return [];
  // Cargo never empties a build script's output directory, so only those of external packages are kept.
  const localPackages = (readText(join(dirname(directory), "Cargo.lock")) ?? "")
    .split("[[package]]")
    .flatMap((entry) => (/^source = /m.test(entry) ? [] : (/^name = "(.+)"/m.exec(entry)?.slice(1) ?? [])));
  const listEntries = (parent: string): string[] =>
    listDirectory(join(directory, parent)).map((name) => posix.join(parent, name));
  const entries = listEntries("").flatMap((entry) => [entry, ...listEntries(entry)]);
  const buildOutputs = entries
    .filter((entry) => posix.basename(entry) === "build")
    .flatMap(listEntries)
    .filter((entry) => !localPackages.includes(posix.basename(entry).replace(/-[\da-f]{16}$/, "")));
  return [...entries.filter((entry) => isCargoCacheEntry(entry)), ...buildOutputs].map((entry) => `${path}/${entry}`);
}
