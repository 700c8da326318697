import type { ClientOptions } from "../../http/client.js";
import { openGitHub } from "../../http/github.js";
import type { CodeHost, Mergeability, PullRequest, PullRequestStatus } from "../host.js";
import type { GitHubLocation } from "../locate.js";
import { requestObject } from "../object.js";
import { type GitHubApi, listItems } from "./api.js";
import { listChecks } from "./checks.js";
import { findBlockingReviewer, type GitHubComment, hasWriteAccess, listComments } from "./comments.js";
import { mergePullRequest } from "./merge.js";
import { type GitHubRepository, readRules } from "./rules.js";

interface Pull {
  number: number;
  html_url: string;
  state: string;
  merged_at?: string | null;
  merge_commit_sha?: string;
  head: { sha: string };
  draft?: boolean;
  mergeable?: boolean | null;
  mergeable_state?: string;
}

export async function openGitHubHost(
  location: GitHubLocation,
  env: NodeJS.ProcessEnv,
  options?: ClientOptions,
): Promise<CodeHost> {
  const { client } = await openGitHub(env, location.host, options);
  const api: GitHubApi = { client, repo: `/repos/${location.owner}/${location.repo}` };
  const repository = await requestObject<GitHubRepository>(client, api.repo);
  const rules = await readRules(api, repository);
  const getPull = (number: number): Promise<Pull> => requestObject<Pull>(client, `${api.repo}/pulls/${number}`);

  async function getStatus(number: number): Promise<PullRequestStatus> {
    const pull = await getPull(number);
    const checks = await listChecks(api, pull.head.sha, rules.requiredChecks);
    const mergeability = getMergeability(pull);
    const blockingReviewer = mergeability.kind === "ready" && (await findBlockingReviewer(api, number));
    const reason = `${blockingReviewer} has requested changes`;
    return {
      ...convertPull(pull),
      checks,
      mergeability: blockingReviewer ? { kind: "needs-user", reason: reason } : mergeability,
    };
  }

  return {
    name: "GitHub",
    client,
    defaultBranch: repository.default_branch,
    find: async (branch, base) =>
      (await listItems<Pull>(api, "/pulls", { head: `${location.owner}:${branch}`, base, state: "all" })).map(
        convertPull,
      ),
    create: async ({ branch, base, title, body }) =>
      convertPull(await requestObject<Pull>(client, `${api.repo}/pulls`, { head: branch, base, title, body })),
    read: async (number) => convertPull(await getPull(number)),
    getStatus: getStatus,
    listComments: (number) => listComments(api, number),
    hasComment: async (number, prefix) =>
      (await listItems<GitHubComment>(api, `/issues/${number}/comments`)).some(({ body }) => body?.startsWith(prefix)),
    addComment: async (number, body) =>
      void (await requestObject(client, `${api.repo}/issues/${number}/comments`, { body })),
    mayWrite: (author) => hasWriteAccess(api, author),
    merge: (number, sha, title) =>
      mergePullRequest(api, number, {
        sha,
        merge_method: rules.method,
        commit_title: `${title} (#${number})`,
        commit_message: "",
      }),
  };
}

const convertPull = (pull: Pull): PullRequest => ({
  number: pull.number,
  url: pull.html_url,
  state: pull.merged_at ? "merged" : pull.state === "open" ? "open" : "closed",
  head: pull.head.sha,
  // Until the merge, this field holds a trial commit.
  mergedAs: pull.merged_at ? pull.merge_commit_sha : undefined,
});

function getMergeability({ draft, mergeable, mergeable_state: state = "" }: Pull): Mergeability {
  if (draft || state === "draft") return { kind: "needs-user", reason: "it is a draft" };
  if (mergeable === null) return { kind: "computing" };
  if (state === "blocked")
    return { kind: "needs-user", reason: "branch protection requires an approval or a resolved thread" };
  if (state === "behind" || state === "dirty") return { kind: "behind" };
  return { kind: ["clean", "has_hooks", "unstable"].includes(state) ? "ready" : "computing" };
}
