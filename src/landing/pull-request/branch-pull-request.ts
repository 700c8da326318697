import { listCommitSubjects } from "../../git/history.js";
import { isAncestor, resolveCommit } from "../../git/objects.js";
import { getCurrentBranch } from "../../git/refs.js";
import { fetchBranch, getRemoteHead, pushBranch } from "../../git/remote.js";
import type { Repo } from "../../git/repo.js";
import { ensurePullRequest } from "../../hosts/idempotent.js";
import { InputError } from "../../support/errors.js";
import { createEnvironmentMask } from "../../support/secrets.js";
import { quoteText, sanitizeTitle } from "./templates.js";
import { openUpstream } from "./upstream.js";

export interface BranchPullRequest {
  branch: string;
  base: string;
  number: number;
  url: string;
}

/** Pushes a local branch and opens its pull request, or brings the one that is open up to date. It merges nothing. */
export async function openBranchPullRequest(
  repo: Repo,
  branch: string,
  say: (text: string) => void,
): Promise<BranchPullRequest> {
  const commit = await resolveCommit(repo, `refs/heads/${branch}`);
  if (!commit) throw new InputError(`There is no branch ${branch}.`);
  const { host } = await openUpstream(repo);
  const { defaultBranch } = host;
  if (branch === defaultBranch) throw new InputError(`${branch} is the default branch, which Orchard never pushes.`);
  const base = (await findPublishedWorkingBranch(repo, branch)) ?? defaultBranch;
  const tip = await fetchBranch(repo, base);
  if (await isAncestor(repo, commit, tip))
    throw new InputError(`${base} on ${host.name} has all of ${branch} already.`);
  say(`Pushing ${branch} to ${host.name}.`);
  await pushBranch(repo, commit, { branch, defaultBranch });
  const subjects = (await listCommitSubjects(repo, tip, commit, [])).map(createEnvironmentMask(repo.env)).reverse();
  const { number, url } = await ensurePullRequest(host, { branch, base, ...formatPullRequest(branch, subjects) });
  return { branch, base, number, url };
}

/** A batch builds on the working branch, so its pull request goes there if origin has that branch. */
async function findPublishedWorkingBranch(repo: Repo, branch: string): Promise<string | undefined> {
  const workingBranch = await getCurrentBranch(repo);
  return workingBranch && workingBranch !== branch && (await getRemoteHead(repo, workingBranch))
    ? workingBranch
    : undefined;
}

function formatPullRequest(branch: string, subjects: string[]): { title: string; body: string } {
  const tasks = subjects.filter((subject) => subject.startsWith("task("));
  return {
    title: sanitizeTitle(tasks.length === 1 ? `${tasks[0]}` : `Integrate ${branch}`),
    body: `Opened by Orchard. The latest commits:\n\n${quoteText(subjects.map((subject) => `- ${subject}`).join("\n"))}`,
  };
}
