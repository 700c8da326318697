import { setTimeout as sleep } from "node:timers/promises";
import type { LandedOutcome, TaskStop } from "../../engine/outcome.js";
import { isAncestor, resolveCommit } from "../../git/objects.js";
import { deleteRemoteBranch } from "../../git/remote.js";
import { getTreeId } from "../../git/trees.js";
import type { PullRequest } from "../../hosts/host.js";
import { ServiceError } from "../../http/errors.js";
import { getErrorMessage } from "../../support/errors.js";
import { formatDuration } from "../../support/text.js";
import type { Task } from "../../tasks/task.js";
import { type PullRequestContext, type PullRequestTaskContext, type RetryResult, shouldAbort } from "./context.js";
import type { PublishedCandidate } from "./publish.js";
import type { PullRequestStateStore } from "./state-store.js";
import { formatTitle } from "./templates.js";
import { pollUntil } from "./timeouts.js";

/** GitLab refuses for a moment after it has called a merge request mergeable. */
const RETRY_DELAYS_MS = [250, 1500];

/** Merges if the default branch is still at `verified.parent`. Hosts can pin only the head, so that is checked last. */
export async function mergePullRequest(
  context: PullRequestTaskContext,
  published: PublishedCandidate,
  attempt = 0,
): Promise<LandedOutcome | TaskStop | RetryResult> {
  const { host, stateStore, mask, landingRequest } = context;
  const { pull, verified } = published;
  if ((await context.tip()) !== verified.parent) return { kind: "again" };
  if (shouldAbort(context)) return { kind: "stopped" };
  stateStore.updateState({ merging: true });
  try {
    await host.merge(pull.number, pull.head, formatTitle(landingRequest.task.id, mask(landingRequest.task.title)));
  } catch (error) {
    if (!(error instanceof ServiceError) || error.kind === "limit") throw error;
    // The merge may have succeeded although its response was lost.
    const now = await host.read(pull.number);
    if (now.state === "merged") return verifyMergedCommit(context, now);
    if (now.state === "closed" || now.head !== pull.head) return { kind: "again" };
    if (attempt === RETRY_DELAYS_MS.length) return haltOnMergeFailure(context, pull, error.message);
    await sleep(RETRY_DELAYS_MS[attempt]);
    return mergePullRequest(context, published, attempt + 1);
  }
  return waitForMerge(context, pull);
}

async function waitForMerge(
  context: PullRequestTaskContext,
  pull: PullRequest,
): Promise<LandedOutcome | TaskStop | RetryResult> {
  const { host, timeouts } = context;
  let mergeErrorCount = 0;
  const now = await pollUntil(timeouts.timeout, context.landingRequest.signal, async () => {
    const status = await host.getStatus(pull.number);
    // The host reports the previous attempt's error until this attempt starts.
    mergeErrorCount = status.mergeError ? mergeErrorCount + 1 : 0;
    return status.state !== "open" || status.head !== pull.head || mergeErrorCount > 3 ? status : undefined;
  });
  if (now?.state === "merged") return verifyMergedCommit(context, now);
  if (now && (now.state === "closed" || now.head !== pull.head)) return { kind: "again" };
  return haltOnMergeFailure(
    context,
    pull,
    now?.mergeError ?? `It is still open after ${formatDuration(timeouts.timeout)}.`,
  );
}

/** Leaves `merging` set, because the host's merge queue may still merge the pull request on another base. */
function haltOnMergeFailure(context: PullRequestTaskContext, pull: PullRequest, cause: string): TaskStop {
  context.haltBatch(`The merge of ${pull.url} failed. ${cause}`);
  return { kind: "stopped" };
}

/** A merged pull request is a done task only if the tree that it left passes verify. */
export async function verifyMergedCommit(
  context: PullRequestTaskContext,
  pull: PullRequest,
): Promise<LandedOutcome | TaskStop> {
  const { repo, stateStore, landingRequest } = context;
  const commit = await waitForMergeCommit(context, pull, context.landingRequest.signal);
  const { verified } = stateStore.entry;
  const verification =
    (await getTreeId(repo, commit)) === verified?.tree
      ? ({ kind: "verified", verify: verified.result } as const)
      : await landingRequest.verifyCandidate(
          { kind: "candidate", commit, parent: (await resolveCommit(repo, `${commit}^`)) ?? commit },
          context.landingRequest.signal,
        );
  if (verification.kind === "rejected") {
    const reason = `${pull.url} was merged together with other changes, and verify fails on the result, ${commit.slice(0, 12)}.`;
    stateStore.resetState();
    context.haltBatch(`${reason} Fix ${context.host.defaultBranch} before you resume.`);
    return { kind: "blocked", reason };
  }
  if (verification.kind !== "verified") return verification;
  stateStore.updateState({
    number: pull.number,
    verified: { tree: await getTreeId(repo, commit), result: verification.verify },
  });
  await reportMerge(context, landingRequest.task, stateStore, { commit, url: pull.url, batch: context.getBatch().id });
  await deleteTaskBranch(context, stateStore, pull);
  return { kind: "landed", commit, verify: verification.verify, url: pull.url };
}

/** The commit that a merged pull request became, once a fetch has brought it. */
export async function waitForMergeCommit(
  context: PullRequestContext,
  pull: PullRequest,
  signal?: AbortSignal,
): Promise<string> {
  const commit = await pollUntil(60_000, signal, async () => {
    const mergedAs = pull.mergedAs ?? (await context.host.read(pull.number)).mergedAs;
    return mergedAs && (await isAncestor(context.repo, mergedAs, await context.tip())) ? mergedAs : undefined;
  });
  if (commit) return commit;
  throw context.host.client.createServiceError(
    `says that ${pull.url} is merged, but ${context.host.defaultBranch} does not have it`,
  );
}

/** Reports the merge to the source. If that fails, `reported` stays unset, and the next run retries. */
export async function reportMerge(
  { source, recordNotice }: PullRequestContext,
  task: Task,
  stateStore: PullRequestStateStore,
  { commit, url, batch }: { commit: string; url?: string; batch?: string },
): Promise<void> {
  if (stateStore.entry.reported) return;
  try {
    await source.merged?.(task, { commit, url });
    stateStore.updateState({ reported: { commit, batch, at: Date.now() } });
  } catch (error) {
    recordNotice(`Merged, but not yet marked done. The next run tries again. ${getErrorMessage(error)}`, task.id);
  }
}

/** Ignores errors, because a leftover branch is harmless. */
export async function deleteTaskBranch(
  { repo, host }: PullRequestContext,
  { entry: { branch } }: PullRequestStateStore,
  pull: PullRequest,
): Promise<void> {
  if (branch) await deleteRemoteBranch(repo, pull.head, { branch, defaultBranch: host.defaultBranch }).catch(() => {});
}
