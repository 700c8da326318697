import { createHash } from "node:crypto";
import { type Checkpoint, readConflict } from "../../git/checkpoint.js";
import { listChanges, type TreeChange } from "../../git/objects.js";
import { getLockfileInfo } from "../../worktrees/lockfiles.js";
import type { HostContext } from "../lane/host-context.js";
import type { IterationContext } from "../lane/iteration-context.js";
import { resolveCommands } from "../project-commands.js";
import { findCheckChanges, type RemovedTest } from "./checks/index.js";
import {
  type ClassifiedChanges,
  classifyChanges,
  isWithinDirectory,
  listTaskMetadataPaths,
} from "./classify-changes.js";
import { listRiskFlags, listScopeFlags } from "./flags.js";
import { scanCommit } from "./scan.js";

/** The result of static analysis of a checkpoint. */
export interface WorkInspection extends ClassifiedChanges {
  work: Checkpoint;
  /** A hash of the task definition and the diff to land, excluding task metadata. */
  digest: string;
  /** Scan findings, each of which prevents landing. */
  violations: string[];
  risks: string[];
  outOfScope: string[];
  removedTests: RemovedTest[];
}

export async function inspectWork(
  { worktree, task, request }: IterationContext,
  work: Checkpoint,
): Promise<WorkInspection> {
  const { repo, settings } = worktree.host;
  const [changes, { verify }] = await Promise.all([
    listChanges(repo, work.base, work.commit),
    resolveCommands(repo, settings, work.base),
  ]);
  const classifiedChanges = classifyChanges(changes, task, request.sourceFiles);
  const { includedChanges, taskDirectoryChanges } = classifiedChanges;
  const addsLockfile = includedChanges.some(({ path, before }) => !before && getLockfileInfo(path));
  const [violations, checkChanges, trackedFiles] = await Promise.all([
    scanWork(
      worktree.host,
      work,
      task.prompt === undefined ? [...includedChanges, ...taskDirectoryChanges] : includedChanges,
      request.from,
    ),
    findCheckChanges(repo, { base: work.base, commit: work.commit, changes: includedChanges, verify }),
    addsLockfile ? worktree.files.listTrackedFiles() : new Map<string, string>(),
  ]);
  const reviewedChanges = taskDirectoryChanges.filter(
    ({ path }) => !listTaskMetadataPaths(task).some((name) => isWithinDirectory(name, path)),
  );
  return {
    ...classifiedChanges,
    work,
    digest: createHash("sha256")
      .update(JSON.stringify([request.original.prompt, includedChanges, reviewedChanges]))
      .digest("hex")
      .slice(0, 20),
    violations,
    risks: listRiskFlags({
      includedChanges,
      checkChanges,
      lockfiles: [...trackedFiles.keys()].filter(getLockfileInfo),
    }),
    outOfScope: listScopeFlags(task, includedChanges),
    removedTests: checkChanges.removedTests,
  };
}

/** Files that were conflicted in `startingWork` are also compared with both sides of the conflict. */
async function scanWork(
  { repo, secrets }: HostContext,
  work: Checkpoint,
  changes: TreeChange[],
  startingWork: Checkpoint,
): Promise<string[]> {
  const scanRequest = { commit: work.commit, parents: [work.base], changes, secrets };
  const [findings, conflict] = await Promise.all([scanCommit(repo, scanRequest), readConflict(repo, startingWork)]);
  if (findings.length > 0 || !conflict) return findings;
  const conflicted = changes.filter(({ path }) => conflict.paths.includes(path));
  return scanCommit(repo, {
    ...scanRequest,
    parents: [work.base, conflict.side],
    changes: conflicted,
    conflictedPaths: conflict.paths,
  });
}
