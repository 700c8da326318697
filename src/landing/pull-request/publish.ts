import type { TaskStop } from "../../engine/outcome.js";
import { mergeCommits } from "../../git/merge.js";
import { commitTree, isAncestor } from "../../git/objects.js";
import { fetchBranch, getRemoteHead, pushBranch } from "../../git/remote.js";
import { getTreeId, readCommitMessage } from "../../git/trees.js";
import type { PullRequest } from "../../hosts/host.js";
import { ensureComment, ensurePullRequest } from "../../hosts/idempotent.js";
import { createLeftOpenStop, type PullRequestTaskContext, type VerifiedCandidate } from "./context.js";
import { escapeCiDirectives, formatDescription, formatReviewComment, formatTitle } from "./templates.js";

export interface PublishedCandidate {
  kind: "published";
  /** `head` is the pushed commit, even if the host still reports an older one. */
  pull: PullRequest;
  verified: VerifiedCandidate;
}

/** Makes the task's pull request one that merges into the verified tree. `pulls` are those of its branch. */
export async function publishCandidate(
  context: PullRequestTaskContext,
  verified: VerifiedCandidate,
  pulls: PullRequest[],
  behind: boolean,
): Promise<PublishedCandidate | TaskStop> {
  const { repo, branch, stateStore } = context;
  const previousHead = await fetchBranchHead(context);
  if (previousHead && (await hasForeignCommits(context, previousHead, verified.parent, pulls))) {
    const location = pulls.find((pull) => pull.state === "open")?.url ?? branch;
    return createLeftOpenStop(
      location,
      "its branch has commits that Orchard did not push. Merge it yourself, or delete the branch",
    );
  }
  const canKeepHead =
    previousHead &&
    !behind &&
    previousHead !== stateStore.entry.failed &&
    (await producesVerifiedTree(context, previousHead, verified));
  const head = canKeepHead ? previousHead : await createHeadCommit(context, verified, previousHead);
  const pushed = [...new Set([...(stateStore.entry.pushed ?? []), head])];
  stateStore.updateState({ branch, pushed, verified: { tree: verified.tree, result: verified.result } });
  if (!canKeepHead) await pushBranch(repo, head, { branch, defaultBranch: context.host.defaultBranch });
  return { kind: "published", pull: { ...(await openTaskPullRequest(context)), head }, verified };
}

async function fetchBranchHead({ repo, branch, stateStore }: PullRequestTaskContext): Promise<string | undefined> {
  const head = await getRemoteHead(repo, branch);
  return head && head !== stateStore.entry.pushed?.at(-1) ? fetchBranch(repo, branch) : head;
}

/** Detects commits that pushing the verified tree would revert. Merges of the default branch do not count. */
async function hasForeignCommits(
  context: PullRequestTaskContext,
  head: string,
  tip: string,
  pulls: PullRequest[],
): Promise<boolean> {
  const { repo, stateStore, request } = context;
  const pushed = stateStore.entry.pushed ?? [];
  if (pushed.includes(head) || pulls.some((pull) => pull.state !== "open" && pull.head === head)) return false;
  // `request.branch` was created as the task's reservation, at a commit of the local branch.
  if (request.branch && pulls.length === 0 && (await isAncestor(repo, head, `refs/heads/${request.branch}`)))
    return false;
  const [theirs, ours] = await Promise.all([
    mergeCommits(repo, tip, head),
    mergeCommits(repo, tip, pushed.at(-1) ?? tip),
  ]);
  return theirs.tree !== ours.tree;
}

/** Whether the push can be skipped. A push would run the checks again, and may dismiss an approval. */
async function producesVerifiedTree(
  { repo }: PullRequestTaskContext,
  head: string,
  { parent, tree, result }: VerifiedCandidate,
): Promise<boolean> {
  const covered = result === "passed" || result === "flaky" || (await getTreeId(repo, head)) === tree;
  const merged = covered && (await mergeCommits(repo, parent, head));
  return merged && merged.tree === tree && merged.conflicts.length === 0;
}

/** The verified tree as a commit that descends from `head`, so that its push is a fast-forward. */
async function createHeadCommit(
  { repo, sign, mask }: PullRequestTaskContext,
  { commit, parent, tree }: VerifiedCandidate,
  head?: string,
): Promise<string> {
  const written = await readCommitMessage(repo, commit);
  const message = escapeCiDirectives(mask(written));
  const fresh = !head || (await isAncestor(repo, head, parent));
  if (fresh && message === written) return commit;
  const parents = fresh ? [parent] : (await isAncestor(repo, parent, head)) ? [head] : [head, parent];
  return commitTree(repo, { tree, parents, message: message.trim(), sign });
}

async function openTaskPullRequest({
  host,
  branch,
  stateStore,
  mask,
  landingRequest: { task },
  getBatch,
  recordNotice,
}: PullRequestTaskContext): Promise<PullRequest> {
  const shown = { title: mask(task.title), file: mask(task.file), criteria: task.criteria.map(mask) };
  const title = formatTitle(task.id, shown.title);
  const pull = await ensurePullRequest(host, {
    branch,
    base: host.defaultBranch,
    title,
    body: formatDescription(shown),
  });
  if (stateStore.entry.number !== pull.number) recordNotice(`Pull request: ${pull.url}`, task.id);
  stateStore.updateState({ number: pull.number });
  const reviews = (getBatch().tasks[task.id]?.reviews ?? []).map((review) => ({ ...review, text: mask(review.text) }));
  const review = formatReviewComment(reviews);
  if (review) await ensureComment(host, pull.number, `review ${(stateStore.entry.round ?? 0) + 1}`, review);
  return pull;
}
