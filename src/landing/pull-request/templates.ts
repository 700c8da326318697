import type { PullRequestCheck, PullRequestComment } from "../../hosts/host.js";
import type { ReviewRecord } from "../../journal/events.js";
import { stripControlCharacters, toSingleLine, truncateText } from "../../support/text.js";

/** `title` must be masked already: a slug hides a secret from the mask, but not from a reader. */
export function createTaskBranchName(id: string, title: string, isPrefixTaken = false): string {
  const letters = title.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const slug = (letters.match(/[a-z0-9]+/g) ?? []).join("-").slice(0, 40).replace(/-$/, "");
  return `task${isPrefixTaken ? "-" : "/"}${id}${slug && `-${slug}`}`;
}

/** Escapes the directives in a commit message that disable a host's checks. */
export const escapeCiDirectives = (text: string): string =>
  text.replace(
    /\[((?:skip|no)[ _-](?:ci|actions|azp|azure ?pipelines|pipeline)|(?:ci|actions|azp|azure ?pipelines)[ _-]skip)\]|\*{3}(NO_CI)\*{3}/gi,
    "($1$2)",
  );

/** Inserts zero-width spaces that disable mentions, images and closing keywords such as `fixes #1`. */
const escapeHostSyntax = (text: string): string =>
  text.replace(
    /(?<!\w)@(?=[\w<])|!(?=\[)|<(?=[!a-z])|\b(?:clos|fix|resolv|implement)(?=\w{0,3}:? +(?:issues? +)?\S{0,200}(?:#|\/issues\/)\d)/gi,
    "$&\u200b",
  );

export const sanitizeTitle = (text: string): string =>
  truncateText(escapeHostSyntax(escapeCiDirectives(toSingleLine(text))), 200);

export const formatTitle = (id: string, title: string): string => sanitizeTitle(`Task ${id}: ${title}`);

/** In a quotation, no line is a slash command to GitLab or a bot. */
export const quoteText = (text: string): string =>
  escapeHostSyntax(
    stripControlCharacters(text)
      .trim()
      .replace(/[\u2028\u2029]/g, "\n"),
  ).replace(/^/gm, "> ");

export function formatDescription(task: { title: string; file: string; criteria: string[] }): string {
  const criteria = task.criteria.map((criterion) => `- ${toSingleLine(criterion)}`).join("\n");
  return [
    quoteText(task.title),
    `Task: ${/^https?:/.test(task.file) ? toSingleLine(task.file) : escapeHostSyntax(toSingleLine(task.file))}`,
    criteria && `Completion criteria:\n\n${quoteText(truncateText(criteria, 2500))}`,
    "Opened by Orchard. Until it is merged, comments from people with write access go back to the worker.",
  ]
    .filter(Boolean)
    .join("\n\n");
}

const MAX_COMMENT_LENGTH = 60_000;

/** The last review of each kind. Empty where there was none. */
export function formatReviewComment(reviews: readonly ReviewRecord[]): string {
  const last = [...new Map(reviews.map((review) => [review.type, review])).values()];
  const section = ({ type, verdict, text }: ReviewRecord): string =>
    `### Orchard's ${type} review: ${verdict}\n\n${truncateText(quoteText(text), Math.floor(MAX_COMMENT_LENGTH / last.length))}`;
  return last.map(section).join("\n\n");
}

/** Detects a comment that only approves, and so must not cost a round of rework. */
export const isApprovalOnly = (text: string): boolean =>
  /^(?:lgtm|looks good(?: to me)?|approved?|ship it|thanks|thank you|nice|\+1|:\+1:|:shipit:|👍|[\s!.,])*$/iu.test(
    text,
  );

export type FailedCheck = Pick<PullRequestCheck, "name" | "url"> & { output: string };

export function formatFeedback(url: string, checks: FailedCheck[], comments: PullRequestComment[]): string {
  const indented = (text: string): string => stripControlCharacters(text).trim().replace(/^/gm, "    ");
  return [
    `The pull request (${url}) needs changes. Make them here; Orchard pushes them.`,
    ...checks.map(
      ({ name, url, output }) =>
        `The check "${toSingleLine(name)}" failed${url ? ` (${toSingleLine(url)})` : ""}.\n${indented(output.slice(-6500))}`,
    ),
    ...comments.map(
      ({ author, location, text }) =>
        `${toSingleLine(author.name)} commented${location ? ` on ${toSingleLine(location)}` : ""}:\n${indented(truncateText(text, 8000))}`,
    ),
  ].join("\n\n");
}
