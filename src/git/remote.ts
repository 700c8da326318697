import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Repo } from "./repo.js";
import { createGitError, type GitContext, GitError, runGit, tryRunGit } from "./run.js";

const REMOTE = "origin";
const NETWORK_TIMEOUT_MS = 900_000;

/** The URL of `origin` as configured, then as `insteadOf` rewrites it. Either may contain a password. */
export async function listOriginUrls(context: GitContext): Promise<string[]> {
  const results = await Promise.all([
    tryRunGit(context, ["config", "--get-all", `remote.${REMOTE}.url`]),
    tryRunGit(context, ["remote", "get-url", REMOTE]),
  ]);
  return [...new Set(results.flatMap(({ stdout }) => stdout.split("\n")[0] || []))];
}

/** The commit at the head of a branch of `origin`, if it has that branch. */
export async function getRemoteHead(context: GitContext, branch: string): Promise<string | undefined> {
  const ref = `refs/heads/${branch}`;
  const lines = (await runGitWithRetry(context, ["ls-remote", REMOTE, ref])).split("\n");
  return lines.find((line) => line.endsWith(`\t${ref}`))?.split("\t")[0];
}

/** One flat name, because `a` and `a/b` cannot both be refs. */
const getMirrorRef = (branch: string): string => `refs/orch/origin/${encodeURIComponent(branch)}`;

/** Fetches a branch of `origin`, and leaves FETCH_HEAD, tags and remote-tracking branches as the user had them. */
export async function fetchBranch(repo: Repo, branch: string): Promise<string> {
  const ref = getMirrorRef(branch);
  const isolationFlags = [
    "--no-write-fetch-head",
    "--no-tags",
    "--no-prune",
    "--no-recurse-submodules",
    "--no-auto-gc",
  ];
  const args = ["fetch", "--quiet", ...isolationFlags, "--refmap=", REMOTE, `+refs/heads/${branch}:${ref}`];
  // Git holds a ref lock only briefly, so a lock that persists through the earlier attempts is stale.
  await runGitWithRetry(repo, args, () => rmSync(join(repo.commonDir, `${ref}.lock`), { force: true }));
  return runGit(repo, ["rev-parse", "--verify", ref]);
}

export interface PushTarget {
  branch: string;
  defaultBranch: string;
}

/** `origin` or the user's pre-push hook rejected the push. */
export class PushRejectedError extends GitError {}

/** Git could not connect to `origin`. */
export class RemoteUnreachableError extends GitError {}

/** Creates or fast-forwards a branch. The pre-push hook runs, because Git LFS uploads its files there. */
export const pushBranch = (context: GitContext, commit: string, target: PushTarget): Promise<void> =>
  pushRef(context, commit, target);

/** Checks that git can authenticate for a push, without sending objects. */
export const dryRunPush = (context: GitContext, commit: string, target: PushTarget): Promise<void> =>
  pushRef(context, commit, target, "--dry-run", "--no-verify");

/** Deletes a branch that is still at `head`. The host may have done so already, or may forbid it. */
export async function deleteRemoteBranch(context: GitContext, head: string, target: PushTarget): Promise<void> {
  await tryRunGit(context, ["update-ref", "-d", getMirrorRef(target.branch)]);
  if ((await getRemoteHead(context, target.branch)) === head) await pushRef(context, "", target, "--no-verify");
}

/** The only function that pushes a task branch. It accepts no force flag, and rejects `defaultBranch`. */
async function pushRef(
  context: GitContext,
  commit: string,
  { branch, defaultBranch }: PushTarget,
  ...flags: PushFlag[]
): Promise<void> {
  if (branch.toLowerCase() === defaultBranch.toLowerCase()) {
    throw new PushRejectedError(`Orchard never pushes the default branch, ${defaultBranch}.`);
  }
  const isolationFlags = ["--no-follow-tags", "--recurse-submodules=no"];
  const args = ["push", "--porcelain", ...isolationFlags, ...flags, REMOTE, `${commit}:refs/heads/${branch}`];
  const result = await tryRunGit(context, args, { timeout: NETWORK_TIMEOUT_MS }).catch(throwUnreachable);
  if (result.exitCode === 0) return;
  if (result.exitCode !== 1) return throwUnreachable(createGitError(args, result));
  throw new PushRejectedError(
    removeUrlCredentials(`The push of ${branch} was refused.\n${result.stdout}${result.stderr}`.trim()),
  );
}

type PushFlag = "--dry-run" | "--no-verify";

export async function runGitWithRetry(
  context: GitContext,
  args: string[],
  beforeLastAttempt?: () => void,
): Promise<string> {
  const runCommand = (): Promise<string> => runGit(context, args, { timeout: NETWORK_TIMEOUT_MS });
  return runCommand()
    .catch(() => sleep(300).then(runCommand))
    .catch(() => sleep(1200).then(beforeLastAttempt).then(runCommand))
    .catch(throwUnreachable);
}

function throwUnreachable(error: Error): never {
  throw new RemoteUnreachableError(removeUrlCredentials(error.message));
}

const removeUrlCredentials = (text: string): string => text.replace(/(?<=:\/\/)[^\s/]+@/g, "");
