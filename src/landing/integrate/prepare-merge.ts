import { acquireLockAndRecover, withProcessMarker } from "../../engine/batch/recover.js";
import { TaskStopError } from "../../engine/errors.js";
import { describeWeakening } from "../../engine/gates/verify-gates.js";
import { describeIntent } from "../../engine/land/intent.js";
import type { MergedTree } from "../../engine/land/merge-checkpoint.js";
import { resolveMergeConflicts, runMergeGates } from "../../engine/land/merge-steps.js";
import type { HostContext } from "../../engine/lane/host-context.js";
import { ManagedWorktree } from "../../engine/lane/managed-worktree.js";
import { resolveConflict } from "../../engine/lane/resolve.js";
import { verifyCommit } from "../../engine/lane/verify.js";
import { COMMAND_SLOT, type InterruptSource, withHostContext } from "../../engine/lane/with-host-context.js";
import { WorktreePool } from "../../engine/lane/worktree-pool.js";
import type { TaskChannel } from "../../engine/lane.js";
import type { TaskStop } from "../../engine/outcome.js";
import type { Settings } from "../../engine/settings.js";
import { withNamespace } from "../../git/lanes.js";
import { mergeCommits } from "../../git/merge.js";
import { commitTree, formatTreeRevision, listChanges, type TreeChange } from "../../git/objects.js";
import type { Repo } from "../../git/repo.js";
import { readGitSettings } from "../../git/settings.js";
import { createSnapshotCommit, type Snapshot } from "../../git/snapshot.js";
import { type Batch, listTasks } from "../../journal/state.js";
import { formatList } from "../../support/text.js";
import { formatManualSteps } from "./manual-steps.js";

export interface MergeRequest {
  branch: string;
  /** The commit of the user's branch. */
  head: string;
  /** The commit of `branch`. */
  tip: string;
  /** The newest commit that a journal records as landed on `branch`. Its content has passed every gate. */
  gatedCommit?: string;
  isFastForward: boolean;
  snapshot?: Snapshot;
  batch?: Batch;
  /** Skips the scan and verify. */
  force?: boolean;
}

export interface MergeOptions extends InterruptSource {
  /** Called only if the merge needs the merge agent or verify. */
  loadSettings(): { settings: Settings; ranWithoutSandbox: boolean };
  say(text: string): void;
}

export type MergeResult = { commit: string } | { refusal: string };

interface MergeContext extends MergeOptions {
  host: HostContext;
  channel: TaskChannel;
}

/** Merges the orch branch into the user's, outside the checkout. A tree that no gate has seen is scanned and verified. */
export async function prepareMerge(checkout: Repo, request: MergeRequest, options: MergeOptions): Promise<MergeResult> {
  const { branch, head, tip, snapshot, force } = request;
  const { identity, sign } = await readGitSettings(checkout);
  const repo = withNamespace({ ...checkout, env: { ...checkout.env, ...identity } }, "integrate");
  const createCommit = async (tree: string): Promise<string> =>
    request.isFastForward ? tip : commitTree(repo, { tree, parents: [head, tip], message: `Merge ${branch}`, sign });

  const merged = await mergeCommits(repo, await createSnapshotCommit(repo, head, snapshot, {}), tip);
  const hasConflicts = merged.conflicts.length > 0;
  const taskFiles = new Set(snapshot?.files.map(({ path }) => path));
  const changes = await listChanges(repo, request.gatedCommit ?? head, merged.tree);
  const needsGates = !force && changes.some(({ path }) => !taskFiles.has(path));
  if (!hasConflicts && !needsGates) return { commit: await createCommit(merged.tree) };

  using lock = await acquireLockAndRecover(repo);
  if (!lock) return { refusal: "Another integrate is under way." };
  const { settings, ranWithoutSandbox } = options.loadSettings();
  try {
    return await withHostContext(
      withProcessMarker(repo),
      settings,
      options,
      async (host, channel): Promise<MergeResult> => {
        // A batch of shell tasks may have run where no sandbox can start.
        if (host.sandboxError && ranWithoutSandbox) settings.sandbox = "danger-full-access";
        const context = { ...options, host, channel };
        const resolved = hasConflicts ? await resolveConflicts(context, request, merged) : { commit: merged.tree };
        if ("refusal" in resolved) return resolved;
        const commit = await createCommit(formatTreeRevision(resolved.commit));
        return force ? { commit } : runGates(context, request, commit, merged.conflicts);
      },
    );
  } catch (error) {
    if (error instanceof TaskStopError) return { refusal: describeStop(error.stop) };
    throw error;
  }
}

async function resolveConflicts(
  { host, channel, say }: MergeContext,
  { branch, head, tip, batch, snapshot }: MergeRequest,
  merged: MergedTree,
): Promise<MergeResult> {
  const { repo } = host;
  const { conflicts } = merged;
  const worktree = await ManagedWorktree.open(host, { name: "merge", purpose: "merger", slot: COMMAND_SLOT });
  say(`${formatList(conflicts)}: in conflict. Asking the merge agent.`);
  const [ours, theirs] = await Promise.all([
    describeIntent(repo, tip, head, conflicts, () => undefined),
    describeIntent(repo, head, tip, conflicts, (id) => batch?.tasks[id]),
  ]);
  const intent = { ours: `The user's own commits:\n${ours}`, theirs };
  const result = await resolveMergeConflicts(repo, { ...merged, base: head, incoming: tip, intent }, (request) =>
    resolveConflict(worktree, request, channel),
  );
  if (result.kind === "resolved") return result;
  const cause = result.kind === "unresolved" ? result.reason.trim() : describeStop(result);
  const steps = snapshot?.files.length
    ? `\n${formatManualSteps(branch, `merge ${head.slice(0, 12)}`)}`
    : ` git merge ${branch}`;
  return {
    refusal: `Your branch conflicts with ${branch} in ${formatList(conflicts, 20)}, and that was not resolved: ${cause}\nTo resolve it yourself:${steps}`,
  };
}

async function runGates(
  { host, channel, say }: MergeContext,
  { branch, head, tip, gatedCommit, batch }: MergeRequest,
  commit: string,
  conflicts: string[],
): Promise<MergeResult> {
  const ungatedChanges = await listChanges(host.repo, gatedCommit ?? head, tip);
  const ungatedPaths = new Set([...conflicts, ...ungatedChanges.map(({ path }) => path)]);
  const waivedGates = (batch ? listTasks(batch) : []).flatMap(({ waived }) => waived);
  const request = {
    commit,
    parent: head,
    label: "the merge",
    isSubject: ({ path }: TreeChange) => ungatedPaths.has(path),
    waived: waivedGates.filter((gate) => gate === "verify-script" || gate === "test-removal"),
    scan: { scannedCommits: gatedCommit ? [gatedCommit] : [], secrets: host.secrets },
  };
  const pool = new WorktreePool(host, "verify");
  const result = await runMergeGates(host, request, (verifyRequest) => {
    say(`Verifying ${verifyRequest.label}: ${verifyRequest.commands.verify}`);
    return pool.use((worktree) => verifyCommit(worktree, verifyRequest, channel));
  });
  if (result.kind === "verified") return { commit };
  const forceHint = "or take the merge as it is with --force.";
  if (result.kind === "scan-failed") {
    const findings = result.findings.join("\n");
    return { refusal: `${branch} does not pass the scan:\n${findings}\nFix it on that branch, ${forceHint}` };
  }
  if (result.kind !== "rejected") return { refusal: describeStop(result) };
  const cause =
    result.gate === "verify"
      ? `Your branch and ${branch} fail verify together`
      : `The merge with ${branch} ${describeWeakening(result)}`;
  return { refusal: `${cause}:\n${result.output}\nFix it on your branch and integrate again, ${forceHint}` };
}

const describeStop = (stop: TaskStop): string =>
  stop.kind === "infrastructure" ? stop.failure.message : stop.kind === "stopped" ? "Interrupted." : stop.reason;
