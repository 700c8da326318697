import { fetchResponse } from "../../http/exchange.js";
import type { PullRequestCheck } from "../host.js";
import { keepLastByKey } from "../lists.js";
import { type GitHubApi, listItems } from "./api.js";

interface CheckRun {
  id: number;
  name: string;
  status: string;
  conclusion: string | null;
  html_url?: string;
  app?: { slug?: string };
  check_suite?: { id: number };
  output?: { title?: string; summary?: string; text?: string };
}

interface Status {
  context: string;
  state: string;
  description?: string;
  target_url?: string;
}

const STATES: Record<string, PullRequestCheck["state"]> = {
  success: "passed",
  neutral: "passed",
  skipped: "passed",
  failure: "failed",
  error: "failed",
  cancelled: "failed",
  timed_out: "failed",
  startup_failure: "failed",
  action_required: "needs-user",
  waiting: "needs-user",
};

/** GitHub has two kinds of check, and a required one may not have reported yet. */
export async function listChecks(api: GitHubApi, commit: string, required: string[]): Promise<PullRequestCheck[]> {
  const [runs, statuses] = await Promise.all([
    listItems<CheckRun>(api, `/commits/${commit}/check-runs`, {}, "check_runs"),
    listItems<Status>(api, `/commits/${commit}/status`, {}, "statuses"),
  ]);
  const reported: PullRequestCheck[] = [
    ...filterCurrentRuns(runs).map((run) => ({
      name: run.name,
      state: STATES[run.conclusion ?? run.status] ?? "pending",
      required: required.includes(run.name),
      url: run.html_url,
      readCheckOutput: () => getFailureDetails(api, run),
    })),
    ...statuses.map((status) => ({
      name: status.context,
      state: STATES[status.state] ?? "pending",
      required: required.includes(status.context),
      url: status.target_url,
      readCheckOutput: async () => status.description ?? "",
    })),
  ];
  const unreported = required.filter((name) => !reported.some((check) => check.name === name));
  return [...reported, ...unreported.map((name): PullRequestCheck => ({ name, state: "pending", required: true }))];
}

/** A run that was cancelled for a newer one of the same name is ignored. Two workflows may share a job name. */
function filterCurrentRuns(runs: CheckRun[]): CheckRun[] {
  const oldestFirst = runs.toSorted((a, b) => a.id - b.id);
  const newest = new Set(keepLastByKey(oldestFirst, (run) => run.name));
  return keepLastByKey(oldestFirst, (run) => `${run.check_suite?.id} ${run.name}`).filter(
    (run) => run.conclusion !== "cancelled" || newest.has(run),
  );
}

async function getFailureDetails(api: GitHubApi, { id, app, output }: CheckRun): Promise<string> {
  const log = app?.slug === "github-actions" ? await fetchJobLog(api, id) : "";
  return [log, output?.title, output?.summary, output?.text].filter(Boolean).join("\n");
}

async function fetchJobLog({ client, repo }: GitHubApi, jobId: number): Promise<string> {
  const path = `${repo}/actions/jobs/${jobId}/logs`;
  const { headers } = await client.send({ method: "GET", path, text: true, accept: [302, 403, 404, 410] });
  const address = headers.get("location");
  if (!address) return "";
  // The URL is signed and on another origin, so no token is sent.
  const { status, body } = await fetchResponse(new URL(address), { signal: AbortSignal.timeout(60_000) });
  if (status !== 200 || typeof body !== "string") return "";
  // Clean-up steps follow the error, and would displace it from the retained tail of the log.
  const log = body.replace(/^\S+Z /gm, "");
  const end = log.indexOf("\n", log.includes("##[error]") ? log.lastIndexOf("##[error]") : log.length);
  return end < 0 ? log : log.slice(0, end);
}
