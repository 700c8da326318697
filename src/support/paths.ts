import { homedir } from "node:os";
import { isAbsolute, relative, resolve, sep } from "node:path";

/** "a", "a/b" and "a/b/c" for "a/b/c". */
export const listPathPrefixes = (path: string): string[] =>
  path.split("/").map((_part, index, parts) => parts.slice(0, index + 1).join("/"));

/** Tests whether a path is one of `roots`, or under one. */
export function createPathMatcher(roots: readonly string[]): (path: string) => boolean {
  const set = new Set(roots);
  return (path) => listPathPrefixes(path).some((prefix) => set.has(prefix));
}

/** Whether the absolute `path` is `directory` or lies below it. */
export function containsPath(directory: string, path: string): boolean {
  const relativePath = relative(directory, path);
  return relativePath.split(sep)[0] !== ".." && !isAbsolute(relativePath);
}

export const getHomeDirectory = (env: NodeJS.ProcessEnv): string => env.HOME ?? homedir();

/** Resolves `path` against `directory`, with a leading `~` as the home directory of `env`. */
export const expandPath = (path: string, directory: string, env: NodeJS.ProcessEnv): string =>
  resolve(
    directory,
    path.replace(/^~(?=\/|$)/, () => getHomeDirectory(env)),
  );
