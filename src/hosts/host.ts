import type { HttpClient } from "../http/client.js";

export interface PullRequest {
  number: number;
  /** The URL of its web page. */
  url: string;
  state: "open" | "merged" | "closed";
  /** The commit at the head of its branch. It may lag behind a recent push. */
  head: string;
  /** The commit that it became, once merged. */
  mergedAs?: string;
}

export interface PullRequestCheck {
  name: string;
  /** `person`: a user must start or approve it. */
  state: "pending" | "passed" | "failed" | "needs-user";
  required: boolean;
  url?: string;
  /** Fetches the log or failure summary. It makes HTTP requests, so call it only for a failed check. */
  readCheckOutput?(): Promise<string>;
}

/** The host's merge status, excluding checks. `behind` means that the branch lacks, or conflicts with, the base. */
export type Mergeability = { kind: "ready" | "computing" | "behind" } | { kind: "needs-user"; reason: string };

/** An open pull request with its checks and merge status. */
export interface PullRequestStatus extends PullRequest {
  checks: PullRequestCheck[];
  mergeability: Mergeability;
  /** The error from the host's last merge attempt. */
  mergeError?: string;
}

/** A comment by a human user. Resolved comments are excluded if the host reports that state. */
export interface PullRequestComment {
  /** Unique within its pull request. */
  id: string;
  author: { id: string; name: string };
  text: string;
  /** `path:line`, for a comment on the diff. */
  location?: string;
}

export interface PullRequestInput {
  branch: string;
  base: string;
  title: string;
  body: string;
}

/** One repository on a code host. Every failure is a ServiceError. */
export interface CodeHost {
  name: string;
  client: HttpClient;
  defaultBranch: string;
  /** Every pull request from `branch` into `base`, in any state. */
  find(branch: string, base: string): Promise<PullRequest[]>;
  create(input: PullRequestInput): Promise<PullRequest>;
  read(number: number): Promise<PullRequest>;
  getStatus(number: number): Promise<PullRequestStatus>;
  listComments(number: number): Promise<PullRequestComment[]>;
  /** Counts comments by any account, resolved or not. */
  hasComment(number: number, prefix: string): Promise<boolean>;
  addComment(number: number, text: string): Promise<void>;
  mayWrite(author: PullRequestComment["author"]): Promise<boolean>;
  /** Requests a merge, which fails unless the branch is at `head`. The host may complete it asynchronously. */
  merge(number: number, head: string, title: string): Promise<void>;
}
