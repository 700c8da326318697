import type { ReworkOutcome } from "../../engine/outcome.js";
import type { PullRequest, PullRequestCheck, PullRequestComment } from "../../hosts/host.js";
import { isOwnComment } from "../../hosts/idempotent.js";
import { isServiceError } from "../../http/errors.js";
import type { PullRequestTaskContext } from "./context.js";
import { type FailedCheck, formatFeedback, isApprovalOnly } from "./templates.js";

const MAX_CHECK_LOGS = 5;

/** Returns rework for the `failed` checks and the undelivered comments, or undefined if there are none. */
export async function collectRework(
  context: PullRequestTaskContext,
  pull: PullRequest,
  failed: PullRequestCheck[],
): Promise<ReworkOutcome | undefined> {
  const comments = await listNewComments(context, pull);
  if (failed.length === 0 && comments.length === 0) return undefined;
  const checks = await Promise.all(failed.map((check, i) => readCheckFailure(check, i < MAX_CHECK_LOGS)));
  context.stateStore.updateState({
    sent: { comments: comments.map(({ id }) => id), ...getReworkPosition(context) },
    failed: failed.length > 0 ? pull.head : undefined,
  });
  return { kind: "rework", gate: "pull-request", feedback: context.mask(formatFeedback(pull.url, checks, comments)) };
}

/** Marks comments as delivered only once the journal has the rework, so that a crash in between loses none. */
export function confirmDelivery(context: PullRequestTaskContext): void {
  const { sent, round = 0 } = context.stateStore.entry;
  const now = getReworkPosition(context);
  if (sent?.attempt !== now.attempt || sent.reworks >= now.reworks) return;
  const heard = { batch: context.getBatch().id, comments: [...listDeliveredComments(context), ...sent.comments] };
  context.stateStore.updateState({ sent: undefined, heard, round: round + 1 });
}

/** The IDs of the comments that were delivered in this batch. A new batch has a new worker, so it starts with none. */
function listDeliveredComments({ stateStore, getBatch }: PullRequestTaskContext): string[] {
  const { heard } = stateStore.entry;
  return heard?.batch === getBatch().id ? heard.comments : [];
}

function getReworkPosition({ getBatch, landingRequest }: PullRequestTaskContext): { attempt: string; reworks: number } {
  const record = getBatch().tasks[landingRequest.task.id];
  return { attempt: `${getBatch().id} ${record?.attempt}`, reworks: record?.reworks["pull-request"] ?? 0 };
}

async function listNewComments(context: PullRequestTaskContext, pull: PullRequest): Promise<PullRequestComment[]> {
  const heard = new Set(listDeliveredComments(context));
  const all = await context.host.listComments(pull.number);
  const fresh = all.filter(({ id, text }) => !heard.has(id) && !isOwnComment(text) && !isApprovalOnly(text));
  const trusted = new Set<string>();
  for (const author of new Map(fresh.map(({ author }) => [author.id, author])).values()) {
    if (await mayWrite(context, pull, author)) trusted.add(author.id);
  }
  return fresh.filter(({ author }) => trusted.has(author.id));
}

async function mayWrite(
  { host, recordNotice, landingRequest }: PullRequestTaskContext,
  pull: PullRequest,
  author: PullRequestComment["author"],
): Promise<boolean> {
  try {
    return await host.mayWrite(author);
  } catch (error) {
    // Azure answers 401 to a good token that lacks the scope.
    if (!isServiceError(error, "refused") && !isServiceError(error, "auth")) throw error;
    const text = `A comment on ${pull.url} is ignored, because ${author.name}'s access could not be read. ${error.message}`;
    recordNotice(text, landingRequest.task.id);
    return false;
  }
}

/** Returns the failure even if its log cannot be read. */
async function readCheckFailure(
  { name, url, readCheckOutput }: PullRequestCheck,
  withLog: boolean,
): Promise<FailedCheck> {
  return {
    name,
    url,
    output: (withLog && (await readCheckOutput?.().catch(() => "Its log could not be read."))) || "",
  };
}
