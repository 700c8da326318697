// The steps between a git merge and a commit that may reach a branch: resolve conflicts, scan, verify. The merge
// queue calls them separately, because it verifies speculatively but resolves only against a landed commit.
import { commitTree, listChanges } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import type { Task } from "../../tasks/task.js";
import { scanCommit } from "../gates/scan.js";
import type { RunVerify } from "../gates/verified-trees.js";
import { runVerifyGates, type VerifyGatesRequest } from "../gates/verify-gates.js";
import type { VerificationResult } from "../landing.js";
import type { ResolveConflictRequest, ResolveResult } from "../lane.js";
import type { TaskStop } from "../outcome.js";
import type { Settings } from "../settings.js";
import type { MergedTree } from "./merge-checkpoint.js";

export interface ConflictingMerge extends MergedTree {
  /** The commit that is merged into. */
  base: string;
  /** The commit that is merged. */
  incoming: string;
  /** Explains to the merge agent why each side changed the conflicting files. */
  intent: ResolveConflictRequest["intent"];
  task?: Task;
}

/** Commits `tree` with its conflict markers, and passes it to `runResolve`, which also scans the resolution. */
export async function resolveMergeConflicts(
  repo: Repo,
  { tree, conflicts, base, incoming, intent, task }: ConflictingMerge,
  runResolve: (request: ResolveConflictRequest) => Promise<ResolveResult>,
): Promise<ResolveResult> {
  const commit = await commitTree(repo, { tree, parents: [base, incoming], message: "orch: conflict" });
  return runResolve({ task, merge: { commit, base }, files: conflicts, theirs: incoming, intent });
}

export interface ScanOptions {
  /** Commits besides `parent` whose content has already passed the scan. */
  scannedCommits: string[];
  secrets: readonly string[];
}

export interface ScanFailure {
  kind: "scan-failed";
  findings: string[];
}

type GateContext = { repo: Repo; settings: Settings };
type GateResult = VerificationResult | TaskStop;

/**
 * Runs the gates on the merged `request.commit`: the scan, and then verify. A task's candidate has no `request.scan`,
 * because its lane scanned the work before the task entered the queue.
 */
export function runMergeGates(
  context: GateContext,
  request: VerifyGatesRequest & { scan: ScanOptions },
  runVerify: RunVerify,
): Promise<GateResult | ScanFailure>;
export function runMergeGates(
  context: GateContext,
  request: VerifyGatesRequest,
  runVerify: RunVerify,
): Promise<GateResult>;
export async function runMergeGates(
  context: GateContext,
  { scan, ...request }: VerifyGatesRequest & { scan?: ScanOptions },
  runVerify: RunVerify,
): Promise<GateResult | ScanFailure> {
  if (scan) {
    const { commit, parent } = request;
    const changes = await listChanges(context.repo, parent, commit);
    const parents = [parent, ...scan.scannedCommits];
    const findings = await scanCommit(context.repo, { commit, parents, changes, secrets: scan.secrets });
    if (findings.length > 0) return { kind: "scan-failed", findings };
  }
  return runVerifyGates(context, request, runVerify);
}
