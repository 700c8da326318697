import type { Mergeability, PullRequestCheck } from "../host.js";
import { keepLastByKey } from "../lists.js";
import { requestObject } from "../object.js";
import { type AzureApi, addApiVersion, listItems, listPagedItems } from "./api.js";

export interface AzurePullRequest {
  pullRequestId: number;
  status: string;
  isDraft?: boolean;
  mergeStatus?: string;
  mergeFailureMessage?: string;
  lastMergeSourceCommit?: { commitId: string };
  lastMergeCommit?: { commitId: string };
  forkSource?: unknown;
  createdBy?: { id: string };
  reviewers?: { displayName?: string; vote?: number }[];
}

export interface PolicyEvaluation {
  status: string;
  configuration: {
    isBlocking?: boolean;
    type: { id: string; displayName?: string };
    settings?: Record<string, unknown>;
  };
  context?: { buildId?: number; lastMergeSourceCommitId?: string; isExpired?: boolean } | null;
}

const BUILD_POLICY_ID = "0609b952-1397-4640-95ec-e00a01b2c241";
const STATUS_POLICY_ID = "cbdc66da-9728-4af8-aada-9a5a32e4a226";
const STRATEGY_POLICY_ID = "fa4e907d-c16b-4a4c-9dfa-4916e5d171ab";

const STATES: Record<string, PullRequestCheck["state"]> = {
  approved: "passed",
  succeeded: "passed",
  notApplicable: "passed",
  rejected: "failed",
  failed: "failed",
  error: "failed",
  broken: "needs-user",
};

export const listEvaluations = (api: AzureApi, projectId: string, number: number): Promise<PolicyEvaluation[]> =>
  listPagedItems({ ...api, version: `${api.version}-preview.1` }, `${api.project}/policy/evaluations`, {
    artifactId: `vstfs:///CodeReview/CodeReviewId/${projectId}/${number}`,
  });

const isCheck = ({ configuration }: PolicyEvaluation): boolean =>
  [BUILD_POLICY_ID, STATUS_POLICY_ID].includes(configuration.type.id);

const getPolicyName = ({ configuration: { settings, type } }: PolicyEvaluation): string =>
  `${settings?.displayName ?? settings?.statusName ?? type.displayName}`;

export function getMergeability(pull: AzurePullRequest, evaluations: PolicyEvaluation[]): Mergeability {
  const blocking = evaluations.filter(({ configuration }) => configuration.isBlocking);
  if (pull.mergeStatus === "conflicts" || blocking.some(({ context }) => context?.isExpired)) return { kind: "behind" };
  if (pull.isDraft) return { kind: "needs-user", reason: "it is a draft" };
  const blockingReviewer = pull.reviewers?.find(({ vote = 0 }) => vote < 0);
  if (blockingReviewer) return { kind: "needs-user", reason: `${blockingReviewer.displayName} has voted against it` };
  // The strategy policy is evaluated at merge time, and the merge request complies with it.
  const unmet = blocking.find(
    (policy) =>
      !isCheck(policy) && policy.configuration.type.id !== STRATEGY_POLICY_ID && STATES[policy.status] !== "passed",
  );
  if (unmet) return { kind: "needs-user", reason: `the policy "${getPolicyName(unmet)}" is not met` };
  if (pull.mergeStatus === "rejectedByPolicy") return { kind: "needs-user", reason: "a policy forbids it" };
  return { kind: pull.mergeStatus === "succeeded" ? "ready" : "computing" };
}

export function selectMergeStrategy(evaluations: PolicyEvaluation[]): string {
  const strategyPolicies = evaluations.filter(({ configuration }) => configuration.type.id === STRATEGY_POLICY_ID);
  const isAllowed = (key: string): boolean =>
    strategyPolicies.every(({ configuration }) => configuration.settings?.[key]);
  const strategies = {
    squash: "allowSquash",
    noFastForward: "allowNoFastForward",
    rebaseMerge: "allowRebaseMerge",
    rebase: "allowRebase",
  };
  return Object.entries(strategies).find(([, key]) => isAllowed(key))?.[0] ?? "squash";
}

export async function listChecks(
  api: AzureApi,
  pull: AzurePullRequest,
  evaluations: PolicyEvaluation[],
): Promise<PullRequestCheck[]> {
  const policies = evaluations.filter(isCheck).map((evaluation): PullRequestCheck => {
    const { status, context, configuration } = evaluation;
    const evaluatedCommit = context?.lastMergeSourceCommitId;
    const stale = evaluatedCommit !== undefined && evaluatedCommit !== pull.lastMergeSourceCommit?.commitId;
    return {
      name: getPolicyName(evaluation),
      state: (!stale && STATES[status]) || "pending",
      required: configuration.isBlocking === true,
      readCheckOutput: async () => (context?.buildId ? fetchBuildLog(api, context.buildId) : ""),
    };
  });
  return [...policies, ...(await listStatusChecks(api, `${api.repo}/pullRequests/${pull.pullRequestId}`))];
}

interface Status {
  id: number;
  iterationId?: number;
  creationDate: string;
  state?: string;
  description?: string;
  targetUrl?: string;
  context: { genre?: string; name: string };
}

/** Statuses stay on the pull request across pushes, so those from before the last one are excluded. */
async function listStatusChecks(api: AzureApi, pull: string): Promise<PullRequestCheck[]> {
  const statuses = await listItems<Status>(api, `${pull}/statuses`);
  const push =
    statuses.length > 0 && (await listItems<{ id: number; createdDate: string }>(api, `${pull}/iterations`)).at(-1);
  if (!push) return [];
  const current = statuses.filter(({ iterationId, creationDate }) =>
    iterationId ? iterationId === push.id : Date.parse(creationDate) >= Date.parse(push.createdDate),
  );
  const getStatusName = ({ context }: Status): string => [context.genre, context.name].filter(Boolean).join("/");
  const oldestFirst = current.toSorted((a, b) => a.id - b.id);
  return keepLastByKey(oldestFirst, getStatusName).map((status) => ({
    name: getStatusName(status),
    state: STATES[status.state ?? ""] ?? "pending",
    required: false,
    url: status.targetUrl,
    readCheckOutput: async () => status.description ?? "",
  }));
}

async function fetchBuildLog(api: AzureApi, id: number): Promise<string> {
  const build = `${api.project}/build/builds/${id}`;
  const timeline = await requestObject<{ records: { type: string; result?: string; log?: { id: number } }[] }>(
    api.client,
    addApiVersion(api, `${build}/timeline`),
  );
  const log = timeline.records.find(({ type, result }) => type === "Task" && result === "failed")?.log;
  return log ? (await listItems<string>(api, `${build}/logs/${log.id}`)).join("\n") : "";
}
