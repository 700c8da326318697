import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { CONFIG_FILE } from "../config/load.js";
import { withNamespace } from "../git/lanes.js";
import { resolveCommit } from "../git/objects.js";
import { updateRef } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { readGitSettings } from "../git/settings.js";
import { getLiveOwner } from "../journal/owner.js";
import type { Project } from "../project/project.js";
import { SCHEMA_FILE } from "../project/scaffold.js";
import { InputError } from "../support/errors.js";
import { type CleanupResult, collectGarbage } from "./clean.js";
import { listChannels } from "./find-batch.js";
import { mergeCheckout } from "./start/start-branch.js";

export interface UninstallPlan {
  /** The files and directories to remove from the checkout, relative to its root. */
  paths: string[];
  removesTasks: boolean;
}

/** Throws an InputError while a batch is running. */
export function planUninstall({ repo, config }: Project, removeTasks = false): UninstallPlan {
  if (listChannels(repo).some((channel) => getLiveOwner(withNamespace(repo, channel).store)))
    throw new InputError("A batch is running. Stop it first with: orch abort");
  const taskPaths = removeTasks ? config.areas.map(({ path }) => path).filter((path) => path !== ".") : [];
  const paths = [CONFIG_FILE, SCHEMA_FILE, ...taskPaths].filter((path) => existsSync(join(repo.root, path)));
  return { paths, removesTasks: taskPaths.length > 0 };
}

/** Removes the lanes, the store and `plan.paths`. Uncommitted task files are first saved under `refs/orch/found/`. */
export async function applyUninstallPlan(repo: Repo, plan: UninstallPlan, dryRun = false): Promise<CleanupResult> {
  if (!dryRun && plan.removesTasks) await saveUncommittedFiles(repo, plan.paths);
  const { removed, kept } = await collectGarbage(repo, dryRun);
  const paths = [...plan.paths.map((path) => join(repo.root, path)), repo.store].filter(existsSync);
  if (!dryRun) for (const path of paths) rmSync(path, { recursive: true, force: true });
  // `orch diff` needs the journal, which no longer exists.
  const keptWithoutHints = kept.map(({ what, why }) => ({ what, why: why.replace(/ \(orch diff.*/, "") }));
  return { removed: [...removed, ...paths], kept: keptWithoutHints };
}

async function saveUncommittedFiles(checkout: Repo, paths: string[]): Promise<void> {
  const repo = { ...checkout, env: { ...checkout.env, ...(await readGitSettings(checkout)).identity } };
  const head = await resolveCommit(repo, "HEAD");
  if (!head) throw new InputError("The tasks are in no commit, so they cannot be saved. Remove them yourself.");
  const snapshot = await mergeCheckout(repo, head, head, paths, false);
  if ("commit" in snapshot && snapshot.commit !== head)
    await updateRef(repo, `refs/orch/found/tasks-${snapshot.commit.slice(0, 8)}`, snapshot.commit);
}
