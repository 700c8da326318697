import type { HttpClient } from "../../http/client.js";
import type { Mergeability, PullRequestCheck } from "../host.js";
import { listItems } from "./api.js";

interface Pipeline {
  id: number;
  project_id: number;
  sha: string;
  ref?: string;
  status: string;
  web_url?: string;
}

export interface MergeRequest {
  iid: number;
  web_url: string;
  state: string;
  sha: string;
  source_project_id?: number;
  target_project_id?: number;
  merge_commit_sha?: string | null;
  squash_commit_sha?: string | null;
  merge_error?: string | null;
  detailed_merge_status?: string;
  head_pipeline?: Pipeline | null;
  user?: { can_merge?: boolean };
}

const STATES: Record<string, PullRequestCheck["state"]> = {
  success: "passed",
  skipped: "passed",
  failed: "failed",
  canceled: "failed",
  manual: "needs-user",
};

const BEHIND_STATUSES = ["conflict", "need_rebase", "broken_status"];
const USER_ACTION_REASONS: Record<string, string> = {
  not_approved: "it needs an approval",
  requested_changes: "a reviewer has requested changes",
  discussions_not_resolved: "a thread is not resolved",
  draft_status: "it is a draft",
  merge_request_blocked: "another merge request must be merged first",
  blocked_status: "another merge request must be merged first",
  merge_time: "it may not be merged yet",
  jira_association_missing: "it must name a Jira issue",
  security_policy_violations: "a security policy forbids it",
  policies_denied: "a policy forbids it",
  locked_paths: "it changes locked paths",
  locked_lfs_files: "it changes locked files",
  title_regex: "its title must follow the project's pattern",
};

export function getMergeability({ detailed_merge_status: status = "", user }: MergeRequest): Mergeability {
  const reason = USER_ACTION_REASONS[status];
  if (reason) return { kind: "needs-user", reason: reason };
  if (status !== "mergeable") return { kind: BEHIND_STATUSES.includes(status) ? "behind" : "computing" };
  return user?.can_merge === false
    ? { kind: "needs-user", reason: "the token's role may not merge" }
    : { kind: "ready" };
}

/** The pipeline is the one check: a job that may fail does not fail it. */
export async function listChecks(
  client: HttpClient,
  { head_pipeline: pipeline, sha }: MergeRequest,
): Promise<PullRequestCheck[]> {
  if (!pipeline || !(await isPipelineForHead(client, pipeline, sha))) return [];
  const state = STATES[pipeline.status] ?? "pending";
  return [
    {
      name: "pipeline",
      state,
      required: true,
      url: pipeline.web_url,
      readCheckOutput: () => fetchFailedJobLogs(client, pipeline),
    },
  ];
}

/** After a push `head_pipeline` may be stale. A merged-results pipeline runs on a child of the head. */
async function isPipelineForHead(
  client: HttpClient,
  { sha, ref, project_id }: Pipeline,
  head: string,
): Promise<boolean> {
  if (sha === head || !ref?.startsWith("refs/merge-requests/")) return sha === head;
  const commit = await client.find<{ parent_ids: string[] }>(`/projects/${project_id}/repository/commits/${sha}`);
  return commit?.parent_ids.includes(head) ?? false;
}

async function fetchFailedJobLogs(client: HttpClient, { id, project_id }: Pipeline): Promise<string> {
  const project = `/projects/${project_id}`;
  const jobs = await listItems<{ id: number; name: string; allow_failure?: boolean }>(
    client,
    `${project}/pipelines/${id}/jobs`,
    { scope: "failed" },
  );
  const failed = jobs.filter((job) => !job.allow_failure).slice(0, 3);
  const logs = failed.map(async (job) => {
    const { body } = await client.send({ method: "GET", path: `${project}/jobs/${job.id}/trace`, text: true });
    return `Job ${job.name}:\n${`${body ?? ""}`.slice(-6000 / failed.length)}`;
  });
  return (await Promise.all(logs)).join("\n");
}
