import type { ClientOptions } from "../../http/client.js";
import { truncateText } from "../../support/text.js";
import type { CodeHost, PullRequest, PullRequestComment } from "../host.js";
import type { AzureLocation } from "../locate.js";
import { requestObject } from "../object.js";
import { type AzureApi, addApiVersion, createAzureApi, listItems, listPagedItems } from "./api.js";
import {
  type AzurePullRequest,
  getMergeability,
  listChecks,
  listEvaluations,
  selectMergeStrategy,
} from "./policies.js";

interface Repository {
  id: string;
  defaultBranch?: string;
  project: { id: string };
}

interface Thread {
  id: number;
  status?: string;
  isDeleted?: boolean;
  threadContext?: { filePath?: string; rightFileStart?: { line: number } } | null;
  comments: {
    id: number;
    content?: string;
    commentType?: string;
    isDeleted?: boolean;
    author: { id: string; displayName: string };
  }[];
}

const getBranchRef = (branch: string): string => `refs/heads/${branch}`;

export async function openAzure(
  location: AzureLocation,
  env: NodeJS.ProcessEnv,
  options?: ClientOptions,
): Promise<CodeHost> {
  const api = await createAzureApi(location, env, options);
  const { client } = api;
  const repository = await requestObject<Repository>(client, addApiVersion(api, api.repo));
  const pullsPath = `${api.repo}/pullrequests`;
  const getThreadsPath = (number: number): string => `${pullsPath}/${number}/threads`;
  /** The creators of Orchard's pull requests have push access, which avoids a lookup that needs a broader token scope. */
  const creatorIds = new Set<string | undefined>();

  const getPull = (number: number): Promise<AzurePullRequest> =>
    requestObject(client, addApiVersion(api, `${pullsPath}/${number}`));
  const convertPull = ({
    pullRequestId,
    status,
    lastMergeSourceCommit,
    lastMergeCommit,
  }: AzurePullRequest): PullRequest => ({
    number: pullRequestId,
    url: `${location.collection}/${location.project}/_git/${location.repo}/pullrequest/${pullRequestId}`,
    state: status === "completed" ? "merged" : status === "abandoned" ? "closed" : "open",
    head: lastMergeSourceCommit?.commitId ?? "",
    mergedAs: status === "completed" ? lastMergeCommit?.commitId : undefined,
  });

  return {
    name: "Azure DevOps",
    client,
    defaultBranch: repository.defaultBranch?.replace(getBranchRef(""), "") ?? "",
    async find(branch, base) {
      const pulls = await listPagedItems<AzurePullRequest>(api, pullsPath, {
        "searchCriteria.sourceRefName": getBranchRef(branch),
        "searchCriteria.targetRefName": getBranchRef(base),
        "searchCriteria.status": "all",
      });
      return pulls.filter((pull) => !pull.forkSource).map(convertPull);
    },
    async create({ branch, base, title, body }) {
      const refs = { sourceRefName: getBranchRef(branch), targetRefName: getBranchRef(base) };
      const pull = await requestObject<AzurePullRequest>(client, addApiVersion(api, pullsPath), {
        ...refs,
        title,
        description: truncateText(body, 4000),
      });
      creatorIds.add(pull.createdBy?.id);
      return convertPull(pull);
    },
    read: async (number) => convertPull(await getPull(number)),
    async getStatus(number) {
      const pull = await getPull(number);
      const evaluations = await listEvaluations(api, repository.project.id, number);
      const [checks, mergeability] = [await listChecks(api, pull, evaluations), getMergeability(pull, evaluations)];
      return { ...convertPull(pull), checks, mergeability, mergeError: pull.mergeFailureMessage };
    },
    listComments: async (number) => (await listItems<Thread>(api, getThreadsPath(number))).flatMap(listThreadComments),
    hasComment: async (number, prefix) =>
      (await listItems<Thread>(api, getThreadsPath(number))).some(({ comments }) =>
        comments[0]?.content?.startsWith(prefix),
      ),
    async addComment(number, content) {
      // An active thread would block the merge, if comments must be resolved.
      const thread = { comments: [{ content, commentType: "text" }], status: "closed" };
      await requestObject(client, addApiVersion(api, getThreadsPath(number)), thread);
    },
    mayWrite: async ({ id }) => creatorIds.has(id) || hasContributePermission(api, repository, id),
    async merge(number, commitId, mergeCommitMessage) {
      const mergeStrategy = selectMergeStrategy(await listEvaluations(api, repository.project.id, number));
      const completionOptions = { mergeStrategy, mergeCommitMessage };
      const body = { status: "completed", lastMergeSourceCommit: { commitId }, completionOptions };
      await client.send({ method: "PATCH", path: addApiVersion(api, `${pullsPath}/${number}`), body });
    },
  };
}

function listThreadComments({ id, status, isDeleted, threadContext, comments }: Thread): PullRequestComment[] {
  if (isDeleted || ["fixed", "wontFix", "closed", "byDesign"].includes(status ?? "")) return [];
  const position = threadContext?.filePath && [threadContext.filePath.slice(1), threadContext.rightFileStart?.line];
  return comments
    .filter((comment) => comment.commentType !== "system" && !comment.isDeleted)
    .map((comment) => ({
      id: `${id}.${comment.id}`,
      author: { id: comment.author.id, name: comment.author.displayName },
      text: comment.content ?? "",
      location: position ? position.filter(Boolean).join(":") : undefined,
    }));
}

const GIT_PERMISSIONS = "2e9eb7ed-3c0a-47d4-87c1-0ffdd275fd87";
const CONTRIBUTE = 4;

/** Readers may comment too, so the author's permission on the repository is looked up. */
async function hasContributePermission(api: AzureApi, repository: Repository, identityIds: string): Promise<boolean> {
  type Identity = { descriptor: string } | null;
  const [identity] = await listItems<Identity>(api, "/_apis/identities", { identityIds }, api.identities);
  if (!identity) return false;
  type Access = { acesDictionary?: Record<string, { extendedInfo?: { effectiveAllow?: number } }> };
  const [access] = await listItems<Access>(api, `/_apis/accesscontrollists/${GIT_PERMISSIONS}`, {
    token: `repoV2/${repository.project.id}/${repository.id}`,
    descriptors: identity.descriptor,
    includeExtendedInfo: true,
  });
  return Object.values(access?.acesDictionary ?? {}).some(
    (entry) => (entry.extendedInfo?.effectiveAllow ?? 0) & CONTRIBUTE,
  );
}
