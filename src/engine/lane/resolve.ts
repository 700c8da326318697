import { join, posix } from "node:path";
import { isInstalled } from "../../agents/index.js";
import instructions from "../../agents/prompts/merger.md?raw";
import { editCommit } from "../../git/edit.js";
import { getTreeEntries, listChanges } from "../../git/objects.js";
import { readText } from "../../support/files.js";
import { formatList, truncateText } from "../../support/text.js";
import { captureTree } from "../../worktrees/capture.js";
import { getLockfileInfo } from "../../worktrees/lockfiles.js";
import { scanCommit } from "../gates/scan.js";
import type { ResolveConflictRequest, ResolveResult, TaskChannel } from "../lane.js";
import { openSession, runTurn } from "./agent-turn.js";
import { runCommand } from "./command.js";
import type { ManagedWorktree } from "./managed-worktree.js";

type ResolveFailure = Exclude<ResolveResult, { kind: "resolved" }>;

/** Git labels this merge's markers with commit IDs, which distinguishes them from examples in the file. */
const MERGE_MARKER = /^<{7,} [\da-f]{40}/m;

/** Resolves source files with the merge agent, and then regenerates lockfiles with their package manager. */
export async function resolveConflict(
  worktree: ManagedWorktree,
  request: ResolveConflictRequest,
  channel: TaskChannel,
): Promise<ResolveResult> {
  const { repo } = worktree.host;
  const lockfiles = request.files.filter(getLockfileInfo);
  const sources = request.files.filter((path) => !getLockfileInfo(path));
  const start = await editCommit(repo, request.merge.commit, await getTreeEntries(repo, request.merge.base, lockfiles));
  await worktree.reset({ commit: start, base: request.merge.base });

  const steps = [
    { by: "agent", files: sources, run: () => runMergeAgent(worktree, request, sources, channel) },
    { by: "lockfile", files: lockfiles, run: () => regenerateLockfiles(worktree, lockfiles, channel) },
  ] as const;
  let commit = start;
  for (const { by, files, run } of steps.filter((step) => step.files.length > 0)) {
    let failure = await run();
    if (!failure) {
      const { tree } = await captureTree(worktree.files, { force: files, ignoreDeletions: true });
      commit = await editCommit(repo, commit, await getTreeEntries(repo, tree, files));
      failure = await scanResolution(worktree, request, commit, files);
    }
    if (!failure || failure.kind === "unresolved") channel.emit({ type: "task.merged", files, by, resolved: !failure });
    if (failure) return failure;
  }
  return { kind: "resolved", commit };
}

/** A resolution passes the same scan as a task's work, measured against both sides. */
async function scanResolution(
  worktree: ManagedWorktree,
  request: ResolveConflictRequest,
  commit: string,
  files: string[],
): Promise<ResolveFailure | undefined> {
  const { repo, secrets } = worktree.host;
  const changes = (await listChanges(repo, request.merge.base, commit)).filter(({ path }) => files.includes(path));
  const parents = [request.merge.base, request.theirs];
  const findings = await scanCommit(repo, { commit, parents, changes, conflictedPaths: files, secrets });
  return findings.length > 0
    ? { kind: "unresolved", reason: `the resolution was refused: ${findings.join(" ")}` }
    : undefined;
}

async function runMergeAgent(
  worktree: ManagedWorktree,
  { task, intent }: ResolveConflictRequest,
  files: string[],
  channel: TaskChannel,
): Promise<ResolveFailure | undefined> {
  const createUnresolved = (reason: string): ResolveFailure => ({ kind: "unresolved", reason });
  const readWorktreeFile = (path: string): string | undefined => {
    try {
      return readText(join(worktree.root, path));
    } catch {
      return undefined;
    }
  };
  // With no markers to remove, an agent that did nothing would look as if it had chosen a side.
  const pathsWithoutMarkers = files.filter((path) => !MERGE_MARKER.test(readWorktreeFile(path) ?? ""));
  if (pathsWithoutMarkers.length > 0)
    return createUnresolved(`${formatList(pathsWithoutMarkers)}: binary, or moved or deleted on one side`);
  const choice = worktree.host.settings.agents.merger;
  if (typeof choice.agent === "string" && !choice.program && !isInstalled(choice.agent, worktree.host.repo.env))
    return createUnresolved("no merge agent is installed");
  if (choice.sandbox !== "danger-full-access" && worktree.host.sandboxError)
    return createUnresolved(worktree.host.sandboxError);

  const prompt = [
    `Resolve the conflicts in:\n${files.map((path) => `- ${path}`).join("\n")}`,
    `The first side of each conflict, after <<<<<<<, is there for this:\n\n${intent.ours}`,
    `The second side, before >>>>>>>, is there for this:\n\n${intent.theirs}`,
  ].join("\n\n");
  const taskInfo = task && { id: task.id, dir: task.dir };
  const result = await runTurn(
    worktree,
    openSession(worktree, "merger", choice, instructions),
    "merger",
    { prompt, task: taskInfo },
    channel,
  );
  if (result.kind === "agent-failed") return createUnresolved(`the merge agent failed: ${result.message}`);
  if (result.kind !== "finished") return result;
  const unresolvedPaths = files.filter(
    (path) => readWorktreeFile(path) === undefined || MERGE_MARKER.test(readWorktreeFile(path) ?? ""),
  );
  return unresolvedPaths.length > 0
    ? createUnresolved(
        `the merge agent left ${formatList(unresolvedPaths)} unresolved. ${truncateText(result.text.trim(), 500)}`,
      )
    : undefined;
}

async function regenerateLockfiles(
  worktree: ManagedWorktree,
  lockfiles: string[],
  channel: TaskChannel,
): Promise<ResolveFailure | undefined> {
  for (const path of lockfiles) {
    // Package managers refuse to change a lockfile when CI is set.
    const options = { cwd: posix.dirname(path), env: { CI: undefined } };
    const result = await runCommand(worktree, channel, path, getLockfileInfo(path)?.regenerate ?? [], options);
    if (result.kind !== "exited") return result;
    if (!result.passed) return { kind: "unresolved", reason: `regenerating ${result.output}` };
  }
  return undefined;
}
