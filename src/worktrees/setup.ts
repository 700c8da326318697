import { existsSync, lutimesSync } from "node:fs";
import { join, posix } from "node:path";
import { getFileStats, readText } from "../support/files.js";
import { removeUntracked } from "./clean.js";
import {
  deleteInstallationRecord,
  hasGeneratedModules,
  readInstallation,
  recordInstallation,
  recordRebuild,
  restoreDependencies,
} from "./dependencies.js";
import { planSetup } from "./setup-plan.js";
import type { Worktree } from "./worktree.js";

export interface SetupRequest<Failure> {
  command: string | null;
  /** The path at which the command sees the worktree. Installers write it into their files. */
  visibleRoot: string;
  /** Untracked paths that are never removed. */
  keptPaths: readonly string[];
  /** The result of `restoreDependencies`, if it has been called since anything last ran in the worktree. */
  dependencyCheck?: Promise<boolean>;
  /** Restores the tracked files. */
  checkout(): Promise<void>;
  /** Called whenever the untracked files have been removed, before the command runs. */
  onCleaned(): void;
  /** Runs a shell command in the worktree, and returns nothing if it succeeds. */
  run(command: string): Promise<Failure | undefined>;
}

/**
 * Takes a worktree that has just been checked out to the state of a fresh clone after setup. Installed dependencies are
 * reused if their inputs are unchanged and nothing has edited them. Every other untracked file is removed.
 */
export async function setUpWorktree<Failure>(
  worktree: Worktree,
  request: SetupRequest<Failure>,
): Promise<Failure | undefined> {
  const { command, keptPaths, run } = request;
  const clean = async (dependencies: readonly string[]): Promise<void> => {
    await removeUntracked(worktree, [...keptPaths, ...dependencies]);
    request.onCleaned();
  };
  const installation = readInstallation(worktree);
  if (!command) {
    deleteInstallationRecord(worktree);
    return void (await clean([]));
  }
  const [trackedFiles, isIntact] = await Promise.all([
    worktree.listTrackedFiles(),
    installation && (request.dependencyCheck ?? restoreDependencies(worktree, installation)),
  ]);
  const readFile = (path: string): string =>
    (getFileStats(join(worktree.root, path))?.isFile() && readText(join(worktree.root, path))) || "";
  const plan = planSetup(command, trackedFiles, readFile);
  const key = `${plan.key} ${request.visibleRoot}`;
  const runSetup = (shellCommand: string): Promise<Failure | undefined> => {
    // uv reuses the wheel of a local project until its pyproject.toml has a new time.
    for (const path of trackedFiles.keys().filter((name) => posix.basename(name) === "pyproject.toml"))
      lutimesSync(join(worktree.root, path), new Date(), new Date());
    return run(shellCommand);
  };
  let generatesModules = installation?.key === key ? installation.generatesModules : undefined;
  if (installation?.key === key && !generatesModules && isIntact) {
    await clean(installation.directories);
    const failure = plan.rebuildCommand ? await runSetup(plan.rebuildCommand) : undefined;
    if (installation.directories.length === 0 && plan.rebuildCommand === command) return failure;
    // Code that is generated into node_modules would outlive the source that it came from.
    generatesModules ??= plan.rebuildCommand !== "" && (await hasGeneratedModules(worktree, installation));
    // A rebuild that fails, or that omits an output of the full setup, may differ from it, so the full setup decides.
    if (!failure && !generatesModules && installation.outputs.every((path) => existsSync(join(worktree.root, path))))
      return void recordRebuild(worktree, installation);
    await request.checkout();
  }
  deleteInstallationRecord(worktree);
  await clean([]);
  const failure = await runSetup(command);
  if (failure) return failure;
  const untrackedPaths = (await worktree.listUntracked()).map((path) => path.replace(/\/$/, ""));
  await recordInstallation(
    worktree,
    { key, generatesModules },
    untrackedPaths.filter((path) => !keptPaths.includes(path)),
  );
  return undefined;
}
