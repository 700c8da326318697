import { tmpdir } from "node:os";
import { dirname, isAbsolute, join, resolve } from "node:path";
import { listContainerSockets, listCredentialStores, listShellProfiles } from "../sandbox/credential-stores.js";
import type { PathRule } from "../sandbox/policy.js";
import { listDirectory, readText, resolveSymlinks } from "../support/files.js";
import { containsPath, getHomeDirectory } from "../support/paths.js";
import { getStateDirectory } from "./location.js";
import type { SourceRepository } from "./source-repository.js";

/** The config's `sandboxPaths`, as absolute paths. */
export interface SandboxPaths {
  read: string[];
  write: string[];
}

export const createRules = (access: PathRule["access"], paths: readonly string[]): PathRule[] =>
  paths.map((path) => ({ path, access }));

/**
 * The rules for any sandboxed process of a project: temp directories are writable, the user's repositories and home
 * directory are not, and credentials are hidden. `profileFile` replaces the user's shell profiles where possible.
 */
export function listBaseRules(source: SourceRepository, profileFile: string | undefined): PathRule[] {
  const { env } = source.repo;
  const profiles = listShellProfiles(env).map(
    (path): PathRule =>
      profileFile ? { path: resolveSymlinks(path), access: "read", source: profileFile } : { path, access: "hidden" },
  );
  const existingProfiles = profiles.filter(({ path }) => readText(path) !== undefined);
  return [
    ...createRules("write", ["/tmp", "/var/tmp", tmpdir()]),
    ...createRules(
      "read",
      [getHomeDirectory(env), ...listUserRepositories(source)].filter((path) => dirname(path) !== path),
    ),
    ...createRules("hidden", [getStateDirectory(env), ...listCredentialStores(env), ...listContainerSockets(env)]),
    ...existingProfiles,
  ];
}

/** The checkout, the user's other worktrees, and remotes on this machine. */
function listUserRepositories({ repo, settings }: SourceRepository): string[] {
  const registry = join(repo.commonDir, "worktrees");
  const worktrees = listDirectory(registry).flatMap((name) => {
    const gitFile = readText(join(registry, name, "gitdir"))?.trim();
    return gitFile ? dirname(resolve(registry, name, gitFile)) : [];
  });
  const remotes = [...settings.config]
    .flatMap(([key, url]) => (/^remote\..+\.(?:push)?url$/.test(key) ? url.replace(/^file:\/\//, "") : []))
    .filter((url) => isAbsolute(url) || !url.includes(":"))
    .map((url) => resolve(repo.root, url));
  const mainWorktree = repo.commonDir.endsWith("/.git") ? dirname(repo.commonDir) : repo.commonDir;
  return [repo.root, mainWorktree, ...worktrees, ...remotes];
}

/**
 * Whether worktrees can be mounted at the checkout's path. The mount must not cover the home, state or temp directory.
 * With a container engine it must not exist, because the engine would resolve that path to the user's own files.
 */
export function canMountAtCheckout({ repo }: SourceRepository, sandboxPaths: SandboxPaths): boolean {
  const { env, root } = repo;
  const granted = [...sandboxPaths.read, ...sandboxPaths.write].map(resolveSymlinks);
  const usesContainers = listContainerSockets(env).some((socket) => granted.includes(resolveSymlinks(socket)));
  const covered = [getHomeDirectory(env), getStateDirectory(env), tmpdir()].map(resolveSymlinks);
  return !usesContainers && !env.DOCKER_HOST?.startsWith("tcp:") && !covered.some((path) => containsPath(root, path));
}
