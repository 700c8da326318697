import type { ReworkOutcome, TaskStop } from "../../engine/outcome.js";
import { getTreeEntries, isAncestor } from "../../git/objects.js";
import { getRemoteHead } from "../../git/remote.js";
import type { PullRequest } from "../../hosts/host.js";
import { getAwakeTime } from "../../support/awake-clock.js";
import { formatDuration } from "../../support/text.js";
import { createLeftOpenStop, type PullRequestTaskContext, type RetryResult } from "./context.js";
import { collectRework } from "./feedback.js";
import { pollUntil } from "./timeouts.js";
import { evaluateStatus, type MergeDecision } from "./verdict.js";

const CI_FILES = [
  ".github/workflows",
  ".gitlab-ci.yml",
  "azure-pipelines.yml",
  ".circleci",
  ".buildkite",
  "Jenkinsfile",
];

/** Waits until the pull request may be merged, or something else must happen first. */
export async function waitForChecks(
  context: PullRequestTaskContext,
  pull: PullRequest,
): Promise<{ kind: "ready" } | RetryResult | ReworkOutcome | TaskStop> {
  context.landingRequest.enter("queue");
  const verdict = await waitForVerdict(context, pull);
  if (verdict.kind === "again") return verdict;
  if (verdict.kind === "wait" && isPaused(context)) return { kind: "stopped" };
  const rework = await collectRework(context, pull, verdict.kind === "failed" ? verdict.checks : []);
  if (rework) return rework;
  if (verdict.kind === "needs-user") return createLeftOpenStop(pull.url, verdict.reason);
  if (verdict.kind === "wait")
    return createLeftOpenStop(pull.url, `after ${formatDuration(context.timeouts.timeout)}, ${verdict.reason}`);
  return verdict.kind === "ready" ? { kind: "ready" } : { kind: "again", behind: true };
}

/** Checks may run for an hour, and need no lane to do so. */
const isPaused = ({ getBatch }: PullRequestTaskContext): boolean =>
  ["user", "halt"].includes(getBatch().pause?.cause ?? "");

async function waitForVerdict(
  context: PullRequestTaskContext,
  pull: PullRequest,
): Promise<MergeDecision | RetryResult> {
  const { timeouts } = context;
  let last: MergeDecision | RetryResult = { kind: "again" };
  let since = getAwakeTime();
  const hasCi = Object.values(await getTreeEntries(context.repo, pull.head, CI_FILES)).some(Boolean);
  await pollUntil(timeouts.timeout, context.landingRequest.signal, async () => {
    const verdict = await readVerdict(context, pull, hasCi ? timeouts.grace : timeouts.settle);
    if (verdict.kind !== last.kind) since = getAwakeTime();
    last = verdict;
    // A host still reports "blocked" briefly after the last check has passed.
    const isPending =
      verdict.kind === "wait" || (verdict.kind === "needs-user" && getAwakeTime() - since < timeouts.settle);
    return isPending && !(verdict.kind === "wait" && isPaused(context)) ? undefined : true;
  });
  return last;
}

async function readVerdict(
  context: PullRequestTaskContext,
  { number, head }: PullRequest,
  grace: number,
): Promise<MergeDecision | RetryResult> {
  const { host, repo, firstSeenTimes, timeouts } = context;
  const status = await host.getStatus(number);
  if (status.state !== "open") return { kind: "again" };
  if (status.head !== head) {
    const ours = (await getRemoteHead(repo, context.branch)) === head;
    return ours ? { kind: "wait", reason: "the host has not noticed the push" } : { kind: "again" };
  }
  const first = firstSeenTimes.get(head) ?? getAwakeTime();
  firstSeenTimes.set(head, first);
  const mayGetChecks = getAwakeTime() - first < (status.checks.length > 0 ? timeouts.settle : grace);
  const verdict = evaluateStatus(status, mayGetChecks);
  const outdated = verdict.kind === "behind" && (await isAncestor(repo, await context.tip(), head));
  return outdated ? { kind: "wait", reason: "the host still says that the branch is behind" } : verdict;
}
