import type { CodeHost, PullRequest, PullRequestInput } from "./host.js";

/** The open pull request for `input.branch`, created if none exists. */
export function ensurePullRequest(host: CodeHost, input: PullRequestInput): Promise<PullRequest> {
  return host.client.sendOnce(
    async () => (await host.find(input.branch, input.base)).find((pull) => pull.state === "open"),
    () => host.create(input),
  );
}

const MARKER_PREFIX = "<!-- orchard:";

/** The token often belongs to the user, so the author does not distinguish Orchard's comments from theirs. */
export const isOwnComment = (text: string): boolean => text.startsWith(MARKER_PREFIX);

/** Posts `text`, unless the pull request has a comment with this key. */
export async function ensureComment(host: CodeHost, number: number, key: string, text: string): Promise<void> {
  const marker = `${MARKER_PREFIX}${key} -->`;
  await host.client.sendOnce<unknown>(
    async () => (await host.hasComment(number, marker)) || undefined,
    () => host.addComment(number, `${marker}\n${text}`),
  );
}
