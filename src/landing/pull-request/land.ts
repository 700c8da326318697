import type PQueue from "p-queue";
import type { LandingCandidate } from "../../engine/landing.js";
import type { ReworkOutcome, TaskStop } from "../../engine/outcome.js";
import { getTreeId } from "../../git/trees.js";
import type { PullRequest } from "../../hosts/host.js";
import {
  createLeftOpenStop,
  type LandingResult,
  type PullRequestTaskContext,
  type RetryResult,
  shouldAbort,
  type VerifiedCandidate,
} from "./context.js";
import { confirmDelivery } from "./feedback.js";
import { mergePullRequest, reportMerge, verifyMergedCommit } from "./merge.js";
import { type PublishedCandidate, publishCandidate } from "./publish.js";
import { waitForChecks } from "./wait-for-checks.js";

const MAX_RESTACKS = 10;

/**
 * Lands a task on the default branch. Tasks are verified and checked concurrently, and merged under `mergeMutex`.
 * Otherwise each merge would force every other task to be verified again.
 */
export async function landPullRequest(context: PullRequestTaskContext, mergeMutex: PQueue): Promise<LandingResult> {
  confirmDelivery(context);
  const first = await preparePullRequest(context, false);
  if (first.kind !== "published" && first.kind !== "again") return first;
  return runExclusively(mergeMutex, context.landingRequest.signal, async () => {
    let behind = first.kind === "again" && first.behind === true;
    for (let round = 0; round < MAX_RESTACKS; round++) {
      const ready = await preparePullRequest(context, behind);
      const result = ready.kind === "published" ? await mergePullRequest(context, ready) : ready;
      if (result.kind !== "again") return result;
      behind = result.behind === true;
    }
    return createLeftOpenStop(
      context.branch,
      `${context.host.defaultBranch} moved ${MAX_RESTACKS} times while it was being verified`,
    );
  });
}

/** Verifies, publishes and waits for checks. Idempotent, because each step reads the current state first. */
async function preparePullRequest(
  context: PullRequestTaskContext,
  behind: boolean,
): Promise<PublishedCandidate | RetryResult | LandingResult> {
  if (shouldAbort(context)) return { kind: "stopped" };
  const pulls = await context.host.find(context.branch, context.host.defaultBranch);
  const own = findTaskPullRequest(context, pulls);
  if (own?.state === "merged") return verifyMergedCommit(context, own);
  if (own?.state === "closed") return handleClosedPullRequest(context, own);
  const verified = await verifyOnTip(context);
  if (verified.kind !== "verified") return verified;
  if (verified.tree === (await getTreeId(context.repo, verified.parent))) return landWithoutChanges(context, verified);
  if (shouldAbort(context)) return { kind: "stopped" };
  const published = await publishCandidate(context, verified, pulls, behind);
  if (published.kind !== "published") return published;
  const outcome = await waitForChecks(context, published.pull);
  return outcome.kind === "ready" ? published : outcome;
}

/** Also matches by head, because a crash may occur between creating the pull request and storing its number. */
function findTaskPullRequest({ stateStore }: PullRequestTaskContext, pulls: PullRequest[]): PullRequest | undefined {
  const { number, after = 0, pushed = [] } = stateStore.entry;
  const ours = (pull: PullRequest): boolean =>
    pull.number === number || (pull.number > after && pushed.includes(pull.head));
  return pulls.find((pull) => pull.state === "open") ?? pulls.filter(ours).sort((a, b) => b.number - a.number)[0];
}

async function verifyOnTip(context: PullRequestTaskContext): Promise<VerifiedCandidate | ReworkOutcome | TaskStop> {
  const { landingRequest, verifiedTrees } = context;
  const candidate = await stackOnTip(context, await context.tip());
  if (candidate.kind !== "candidate") return candidate;
  const tree = await getTreeId(context.repo, candidate.commit);
  let result = verifiedTrees.get(tree);
  if (!result) {
    const verification = await landingRequest.verifyCandidate(candidate, context.landingRequest.signal);
    if (verification.kind === "rejected") return landingRequest.classifyFailure(candidate, verification);
    if (verification.kind !== "verified") return verification;
    result = verification.verify;
    verifiedTrees.set(tree, result);
  }
  return { ...candidate, kind: "verified", tree, result };
}

async function stackOnTip(
  { landingRequest }: PullRequestTaskContext,
  tip: string,
): Promise<LandingCandidate | ReworkOutcome | TaskStop> {
  const stacked = await landingRequest.stack(tip);
  if (stacked.kind === "candidate") return stacked;
  const resolution = await landingRequest.resolve(tip);
  if (resolution.kind !== "resolved") return resolution;
  const again = await landingRequest.stack(tip);
  return again.kind === "candidate" ? again : { kind: "failed", reason: "It still conflicts with the default branch." };
}

function handleClosedPullRequest({ stateStore }: PullRequestTaskContext, { number, url }: PullRequest): TaskStop {
  stateStore.updateState({ number });
  stateStore.resetState();
  return { kind: "blocked", reason: `${url} was closed without being merged.` };
}

/** Hosts refuse a pull request with no changes in it. */
async function landWithoutChanges(
  context: PullRequestTaskContext,
  { parent: commit, result }: VerifiedCandidate,
): Promise<LandingResult> {
  await reportMerge(context, context.landingRequest.task, context.stateStore, { commit, batch: context.getBatch().id });
  return { kind: "landed", commit, verify: result };
}

/** Passing `signal` to p-queue would also abandon a running action, and release the mutex during its merge. */
function runExclusively<T>(mergeMutex: PQueue, signal: AbortSignal, action: () => Promise<T>): Promise<T> {
  signal.throwIfAborted();
  const waiting = new AbortController();
  const handleAbort = (): void => waiting.abort(signal.reason);
  signal.addEventListener("abort", handleAbort, { once: true });
  const start = (): Promise<T> => {
    signal.removeEventListener("abort", handleAbort);
    return action();
  };
  return mergeMutex.add(start, { signal: waiting.signal });
}
