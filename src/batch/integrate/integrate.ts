import { fastForward } from "../../git/fast-forward.js";
import { getLandedTaskCommits, listCommitSubjects } from "../../git/history.js";
import { findMergeBase, isAncestor, resolveCommit } from "../../git/objects.js";
import { getBranchRef, getCurrentBranch } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { findLatestSnapshot } from "../../git/snapshot.js";
import { isLive } from "../../journal/read.js";
import { listTasks } from "../../journal/state.js";
import { formatManualSteps } from "../../landing/integrate/manual-steps.js";
import type { MergeRequest, MergeResult } from "../../landing/integrate/prepare-merge.js";
import type { BranchPullRequest } from "../../landing/pull-request/branch-pull-request.js";
import type { CommandContext } from "../../project/command-context.js";
import { openProject, type Project } from "../../project/project.js";
import { InputError, isError } from "../../support/errors.js";
import { formatList } from "../../support/text.js";
import { type BatchHandle, findFirstBatch, iterateBatches } from "../find-batch.js";
import { resolveSettings } from "../settings.js";
import { getLastLandedCommit, isIntegrated } from "../start/start-branch.js";
import { readBatchInput } from "../stored-input.js";
import { recordIntegration } from "./record-integration.js";

export interface IntegrateOptions {
  branch?: string;
  merge?: boolean;
  pr?: boolean;
  force?: boolean;
}

export interface IntegrationRecord {
  kind: "integrated";
  branch: string;
  /** Null on a detached HEAD. */
  workingBranch: string | null;
  commit: string;
  /** Undefined if the working branch already contained `branch`. */
  method?: "fast-forward" | "merge";
  landedIds: string[];
  unfinishedIds: string[];
  /** The errors from marking tasks as done in their source. */
  sourceErrors: string[];
}

export type IntegrateResult =
  | IntegrationRecord
  | { kind: "refused"; branch: string; reason: string }
  | { kind: "pull-request"; pullRequest: BranchPullRequest };

interface IntegrationTarget {
  project: Project;
  handle?: BatchHandle;
  branch: string;
  workingBranch: string | null;
  head: string;
}

interface IntegrationPlan extends IntegrationTarget {
  tip: string;
  gatedCommit?: string;
  /** The tasks that are in `tip` but not in `head`, oldest first. */
  landedIds: string[];
}

/** Merges an orch branch into the working branch, or with `options.pr` opens a pull request for it. */
export async function integrateBranch(options: IntegrateOptions, context: CommandContext): Promise<IntegrateResult> {
  const project = await openProject(context);
  const { repo } = project;
  const workingBranch = await getCurrentBranch(repo);
  const handle = findBatchToIntegrate(repo, workingBranch, options.branch);
  const branch = options.branch ?? handle?.batch.branch;
  if (!branch) throw new InputError("There is no orch branch to integrate. Start a batch with: orch run all");
  const [tip, head] = await Promise.all([resolveCommit(repo, getBranchRef(branch)), resolveCommit(repo, "HEAD")]);
  if (!tip && head && handle && (await isIntegrated(repo, handle.batch, head)))
    return completeIntegration({ project, handle, branch, workingBranch, head }, { commit: head, landedIds: [] });
  if (!tip || !head) throw new InputError(`There is no branch ${branch}.`);

  const taskCommits = await getLandedTaskCommits(repo, head, tip);
  const gatedCommit = await findGatedCommit(repo, branch, [...taskCommits.values()]);
  const landedIds = [...taskCommits.keys()].reverse();
  const plan = { project, handle, branch, workingBranch, head, tip, gatedCommit, landedIds };
  return options.pr ? openPullRequest(plan, options, context) : mergeIntoCheckout(plan, options, context);
}

function findBatchToIntegrate(repo: Repo, workingBranch: string | null, branch?: string): BatchHandle | undefined {
  const isCandidate = ({ batch }: BatchHandle): boolean =>
    branch ? batch.branch === branch : batch.landing === "branch";
  return (
    findFirstBatch(repo, (handle) => isCandidate(handle) && handle.batch.workingBranch === workingBranch) ??
    findFirstBatch(repo, isCandidate)
  );
}

async function openPullRequest(
  plan: IntegrationPlan,
  { force }: IntegrateOptions,
  context: CommandContext,
): Promise<IntegrateResult> {
  const { project, handle, branch, head, tip } = plan;
  const { repo } = project;
  const base = handle && (await findMergeBase(repo, head, tip));
  if (base && base !== tip) {
    const snapshot = await findLatestSnapshot(repo, base, tip);
    const merge = await createGatedMerge(plan, { head: base, isFastForward: true, snapshot, force }, context);
    if ("refusal" in merge) return { kind: "refused", branch, reason: merge.refusal };
  }
  const { openBranchPullRequest } = await import("../../landing/pull-request/branch-pull-request.js");
  return { kind: "pull-request", pullRequest: await openBranchPullRequest(repo, branch, context.say) };
}

async function mergeIntoCheckout(
  plan: IntegrationPlan,
  options: IntegrateOptions,
  context: CommandContext,
): Promise<IntegrateResult> {
  const { project, handle, branch, head, tip, landedIds } = plan;
  const { repo } = project;
  const { force } = options;
  const createRefusal = (reason: string): IntegrateResult => ({ kind: "refused", branch, reason });
  const violation = handle && !force ? await checkPreconditions(handle, plan) : undefined;
  if (violation) return createRefusal(violation);
  if (handle && !listTasks(handle.batch).some(({ state }) => state === "done") && landedIds.length === 0)
    return createRefusal(`No task has landed on ${branch}. See: orch status`);
  if (await isAncestor(repo, tip, head)) return completeIntegration(plan, { commit: head, landedIds: [] });

  const snapshot = await findLatestSnapshot(repo, head, tip);
  const isFastForward = !options.merge && (await isAncestor(repo, head, tip));
  const merge = await createGatedMerge(plan, { head, isFastForward, snapshot, force }, context);
  if ("refusal" in merge) return createRefusal(merge.refusal);
  const checkoutError = await fastForward(repo, head, merge.commit, snapshot?.files ?? []);
  if (checkoutError)
    return createRefusal(
      `${checkoutError}\nCommit your changes to those files, or move them away, and run orch integrate again.`,
    );
  const method = isFastForward ? "fast-forward" : "merge";
  return completeIntegration(plan, { commit: merge.commit, landedIds, method });
}

async function createGatedMerge(
  { project, handle, branch, tip, gatedCommit }: IntegrationPlan,
  request: Pick<MergeRequest, "head" | "isFastForward" | "snapshot" | "force">,
  context: CommandContext,
): Promise<MergeResult> {
  if (request.isFastForward && tip === gatedCommit) return { commit: tip };
  if (project.problems.some(isError)) throw new InputError(project.problems.filter(isError));
  const { prepareMerge } = await import("../../landing/integrate/prepare-merge.js");
  const mergeRequest = { ...request, branch, tip, gatedCommit, batch: handle?.batch };
  return prepareMerge(project.repo, mergeRequest, {
    say: context.say,
    onInterrupt: context.onInterrupt,
    loadSettings() {
      const input = handle && readBatchInput(handle.repo.store, handle.batch.id);
      return {
        settings: resolveSettings(project, { options: input?.request.options ?? {}, pi: context.pi }),
        ranWithoutSandbox: input?.settings.sandbox === "danger-full-access",
      };
    },
  });
}

async function completeIntegration(
  { project, handle, branch, workingBranch }: IntegrationTarget,
  merge: Pick<IntegrationRecord, "commit" | "landedIds" | "method">,
): Promise<IntegrationRecord> {
  const tasks = handle ? listTasks(handle.batch) : [];
  const unfinishedIds = tasks.flatMap(({ id, state }) => (state === "done" ? [] : id));
  const sourceErrors = handle ? await recordIntegration(project, handle, merge.commit, workingBranch) : [];
  return { kind: "integrated", branch, workingBranch, ...merge, unfinishedIds, sourceErrors };
}

/**
 * The first of `taskCommits`, newest first, that a journal records as landed on `branch`. If a rebase has replaced them
 * all, it is the last commit that did land there. An `Orch-Task` trailer proves nothing, because anyone can write one.
 */
async function findGatedCommit(repo: Repo, branch: string, taskCommits: string[]): Promise<string | undefined> {
  let lastCommit: string | undefined;
  for (const { batch } of iterateBatches(repo)) {
    if (batch.branch !== branch) continue;
    const tasks = listTasks(batch).filter(({ verify }) => verify?.result !== "earlier");
    const commits = new Set(tasks.map(({ commit }) => commit));
    const match = taskCommits.find((commit) => commits.has(commit));
    if (match) return match;
    lastCommit ??= getLastLandedCommit({ ...batch, order: tasks.map(({ id }) => id) });
  }
  return lastCommit && resolveCommit(repo, lastCommit);
}

/** Returns the reason why the integration needs --force, if it does. */
async function checkPreconditions(
  { repo, batch }: BatchHandle,
  { workingBranch, head, tip }: IntegrationPlan,
): Promise<string | undefined> {
  if (isLive(repo.store, batch.id) && batch.state === "running")
    return "The batch is still running. Wait for it, pause it, or take what has landed so far with --force.";
  if (batch.workingBranch !== workingBranch && batch.workingBranch !== null)
    return `${batch.branch} was made from ${batch.workingBranch}, and you are on ${workingBranch ?? "a detached HEAD"}. Switch back, or integrate here with --force.`;
  const dropped = (await isAncestor(repo, batch.base, tip)) ? await listCommitSubjects(repo, head, batch.base, []) : [];
  if (dropped.length === 0) return undefined;
  const rebase = `rebase --onto ${head.slice(0, 12)} ${batch.base.slice(0, 12)}`;
  return `${batch.branch} builds on commits that you have since dropped or rewritten: ${formatList(dropped.map((subject) => `"${subject}"`))}.\nTo bring them back: --force. To leave them out:\n${formatManualSteps(batch.branch, rebase)}`;
}
