import type { ClientOptions } from "../../http/client.js";
import type { CodeHost, PullRequest, PullRequestComment } from "../host.js";
import type { GitLabLocation } from "../locate.js";
import { requestObject } from "../object.js";
import { createGitLabClient, listItems } from "./api.js";
import { getMergeability, listChecks, type MergeRequest } from "./merge-status.js";

interface Note {
  id: number;
  body: string;
  system?: boolean;
  resolved?: boolean;
  author: { id: number; username: string };
  position?: { new_path?: string; new_line?: number | null } | null;
}

const DEVELOPER_ACCESS_LEVEL = 30;
/** The accounts behind project and group access tokens. */
const BOT_USERNAME_PATTERN = /^(?:project|group)_\d+_bot/;

export async function openGitLab(
  location: GitLabLocation,
  env: NodeJS.ProcessEnv,
  options?: ClientOptions,
): Promise<CodeHost> {
  const client = await createGitLabClient(location, env, options);
  const project = `/projects/${encodeURIComponent(location.project)}`;
  const settings = await requestObject<{ default_branch: string; squash_option?: string }>(client, project);
  const mergeRequestsPath = `${project}/merge_requests`;
  const getMergeRequest = (iid: number): Promise<MergeRequest> => requestObject(client, `${mergeRequestsPath}/${iid}`);
  const listNotes = (iid: number): Promise<Note[]> =>
    listItems(client, `${mergeRequestsPath}/${iid}/notes`, { sort: "asc" });

  return {
    name: "GitLab",
    client,
    defaultBranch: settings.default_branch,
    async find(source_branch, target_branch) {
      const mergeRequests = await listItems<MergeRequest>(client, mergeRequestsPath, {
        source_branch,
        target_branch,
        state: "all",
      });
      // A fork may have a branch of the same name.
      return mergeRequests
        .filter((request) => request.source_project_id === request.target_project_id)
        .map(convertMergeRequest);
    },
    create: async ({ branch, base, title, body }) =>
      convertMergeRequest(
        await requestObject(client, mergeRequestsPath, {
          source_branch: branch,
          target_branch: base,
          title,
          description: body,
        }),
      ),
    read: async (iid) => convertMergeRequest(await getMergeRequest(iid)),
    async getStatus(iid) {
      const request = await getMergeRequest(iid);
      const [checks, mergeability] = [await listChecks(client, request), getMergeability(request)];
      return { ...convertMergeRequest(request), checks, mergeability, mergeError: request.merge_error ?? undefined };
    },
    listComments: async (iid) =>
      (await listNotes(iid))
        .filter((note) => !note.system && !note.resolved && !BOT_USERNAME_PATTERN.test(note.author.username))
        .map(convertNote),
    hasComment: async (iid, prefix) => (await listNotes(iid)).some(({ body }) => body.startsWith(prefix)),
    addComment: async (iid, body) => void (await requestObject(client, `${mergeRequestsPath}/${iid}/notes`, { body })),
    mayWrite: async ({ id }) =>
      ((await client.find<{ access_level: number }>(`${project}/members/all/${id}`))?.access_level ?? 0) >=
      DEVELOPER_ACCESS_LEVEL,
    async merge(iid, sha, title) {
      const body = { sha, squash: settings.squash_option !== "never", squash_commit_message: title };
      await client.send({ method: "PUT", path: `${mergeRequestsPath}/${iid}/merge`, body });
    },
  };
}

const convertMergeRequest = ({
  iid,
  web_url,
  state,
  sha,
  merge_commit_sha,
  squash_commit_sha,
}: MergeRequest): PullRequest => ({
  number: iid,
  url: web_url,
  // `locked` is the transient state during a merge.
  state: state === "merged" || state === "closed" ? state : "open",
  head: sha,
  mergedAs: state === "merged" ? (merge_commit_sha ?? squash_commit_sha ?? sha) : undefined,
});

const convertNote = ({ id, body, author, position }: Note): PullRequestComment => ({
  id: `${id}`,
  author: { id: `${author.id}`, name: author.username },
  text: body,
  location: position?.new_path && [position.new_path, position.new_line].filter(Boolean).join(":"),
});
