import type { PullRequestComment } from "../host.js";
import { keepLastByKey } from "../lists.js";
import { type GitHubApi, listItems } from "./api.js";

export interface GitHubComment {
  id: number;
  body?: string | null;
  user: { login: string; type?: string } | null;
  /** Of a review. */
  state?: string;
  path?: string;
  line?: number | null;
}

const getAuthor = ({ user }: GitHubComment): PullRequestComment["author"] => ({
  id: user?.login ?? "",
  name: user?.login ?? "",
});

const isHumanAuthor = ({ user }: GitHubComment): boolean => user !== null && user.type !== "Bot";

/** Comments have three endpoints: the conversation, reviews and the diff. */
export async function listComments(api: GitHubApi, number: number): Promise<PullRequestComment[]> {
  const paths = [`/issues/${number}/comments`, `/pulls/${number}/reviews`, `/pulls/${number}/comments`];
  const lists = await Promise.all(paths.map((path) => listItems<GitHubComment>(api, path)));
  return lists.flatMap((comments, pathIndex) =>
    comments
      .filter(
        (comment) => isHumanAuthor(comment) && !["APPROVED", "DISMISSED", "PENDING"].includes(comment.state ?? ""),
      )
      .map((comment) => ({
        id: `${pathIndex}.${comment.id}`,
        author: getAuthor(comment),
        text: comment.body ?? "",
        location: comment.path && [comment.path, comment.line].filter(Boolean).join(":"),
      })),
  );
}

/** `author_association` is insufficient: a member or collaborator may have read access only. */
export async function hasWriteAccess(
  { client, repo }: GitHubApi,
  { id }: PullRequestComment["author"],
): Promise<boolean> {
  const response = await client.find<{ permission: string }>(
    `${repo}/collaborators/${encodeURIComponent(id)}/permission`,
  );
  return response?.permission === "admin" || response?.permission === "write";
}

/** A user with write access whose latest review requests changes. GitHub ignores that without branch protection. */
export async function findBlockingReviewer(api: GitHubApi, number: number): Promise<string | undefined> {
  const reviews = await listItems<GitHubComment>(api, `/pulls/${number}/reviews`);
  const verdicts = reviews.filter(
    (review) => isHumanAuthor(review) && !["COMMENTED", "PENDING"].includes(`${review.state}`),
  );
  for (const review of keepLastByKey(verdicts, (verdict) => getAuthor(verdict).id)) {
    if (review.state === "CHANGES_REQUESTED" && (await hasWriteAccess(api, getAuthor(review))))
      return getAuthor(review).name;
  }
  return undefined;
}
