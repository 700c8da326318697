import { setTimeout as sleep } from "node:timers/promises";
import { isServiceError } from "../../http/errors.js";
import type { GitHubApi } from "./api.js";

interface MergeRequestBody {
  sha: string;
  merge_method: string;
  commit_title: string;
  commit_message: string;
}

interface AsyncMergeStatus {
  status?: string;
  details?: { uuid?: string; message?: string };
}

export async function mergePullRequest(api: GitHubApi, number: number, body: MergeRequestBody): Promise<void> {
  const path = `${api.repo}/pulls/${number}/merge`;
  try {
    const response = await api.client.send<{ merged?: boolean; message?: string } | undefined>({
      method: "PUT",
      path,
      body,
    });
    if (response.body?.merged === false) throw api.client.createServiceError(`did not merge: ${response.body.message}`);
  } catch (error) {
    if (!isServiceError(error, "refused") || !/merge queue/i.test(error.message)) throw error;
    await enqueueMerge(api, `${path}-async`, body.sha);
  }
}

/** Uses the asynchronous endpoint, because the standard one does not support merge queues. */
async function enqueueMerge({ client }: GitHubApi, path: string, sha: string): Promise<void> {
  let progress = (await client.send<AsyncMergeStatus>({ method: "PUT", path, body: { sha }, accept: [409] })).body;
  for (let delayMs = 100; progress.status === "pending" && delayMs < 60_000; delayMs *= 2) {
    await sleep(delayMs);
    progress = await client.get<AsyncMergeStatus>(`${path}/${progress.details?.uuid}`);
  }
  if (progress.status === "failed") throw client.createServiceError(`did not merge: ${progress.details?.message}`);
}
