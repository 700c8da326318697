import { isBranchPrefixTaken } from "./branch-prefix.js";
import { isAncestor, resolveCommit } from "./objects.js";
import { updateRef } from "./refs.js";
import { createGitError, type GitContext, runGit, tryRunGit } from "./run.js";

const REMOTE = "origin";
const NETWORK_OPTIONS = { timeout: 60_000 };
const HEADS = "refs/heads/";

const RESERVATION_PATTERNS = ["task/**", "task-*"];

/** The `task/` and `task-` branches, local and on origin. Those that name a task are reservations of it. */
export interface Reservations {
  local: string[];
  remote: string[];
  /** `unreachable` leaves `remote` as it was at the last fetch. */
  origin: "none" | "reached" | "unreachable";
  /** Whether a branch named `task`, here or on origin, prevents the creation of `task/<name>`. */
  isPrefixTaken: boolean;
}

async function listReservationBranches(context: GitContext, prefix: string): Promise<string[]> {
  const patterns = RESERVATION_PATTERNS.map((pattern) => prefix + pattern);
  const refs = await runGit(context, ["for-each-ref", "--format=%(refname)", ...patterns]);
  return refs
    .split("\n")
    .filter(Boolean)
    .map((ref) => ref.slice(prefix.length));
}

export const listLocalReservations = (context: GitContext): Promise<string[]> =>
  listReservationBranches(context, HEADS);

export async function readReservations(context: GitContext): Promise<Reservations> {
  const [local, remotes, isPrefixTaken] = await Promise.all([
    listLocalReservations(context),
    runGit(context, ["remote"]),
    isBranchPrefixTaken(context, "task"),
  ]);
  if (!remotes.split("\n").includes(REMOTE)) return { local, remote: [], origin: "none", isPrefixTaken };
  const patterns = ["task", ...RESERVATION_PATTERNS].map((pattern) => HEADS + pattern);
  const lsRemoteResult = await tryRunGit(context, ["ls-remote", "--heads", REMOTE, ...patterns], NETWORK_OPTIONS).catch(
    () => undefined,
  );
  if (lsRemoteResult?.exitCode !== 0) {
    return {
      local,
      remote: await listReservationBranches(context, `refs/remotes/${REMOTE}/`),
      origin: "unreachable",
      isPrefixTaken,
    };
  }
  const branches = lsRemoteResult.stdout.split("\n").flatMap((line) => line.split(`\t${HEADS}`)[1] ?? []);
  const remote = branches.filter((branch) => branch !== "task");
  return { local, remote, origin: "reached", isPrefixTaken: isPrefixTaken || branches.includes("task") };
}

/** Creates `branch` at HEAD. Returns true for exactly one of any number of concurrent callers. */
export async function reserveLocally(context: GitContext, branch: string): Promise<boolean> {
  const args = ["-c", "core.filesRefLockTimeout=10000", "update-ref", "-m", "orch dev", HEADS + branch, "HEAD", ""];
  const result = await tryRunGit(context, args);
  if (result.exitCode !== 0 && !(await listLocalReservations(context)).includes(branch))
    throw createGitError(args, result);
  return result.exitCode === 0;
}

/** The newest commit of HEAD's history that origin is known to have. */
async function findPublishedBase(context: GitContext): Promise<string | undefined> {
  const tips = await runGit(context, [
    "for-each-ref",
    "--count=100",
    "--sort=-committerdate",
    "--format=%(objectname)",
    `refs/remotes/${REMOTE}/`,
  ]);
  return tips
    ? (await tryRunGit(context, ["merge-base", "HEAD", ...tips.split("\n")])).stdout.trim() || undefined
    : undefined;
}

/** Creates `branch` on origin at an already published commit, so that a reservation publishes no new commits. */
export async function reserveRemotely(
  context: GitContext,
  branch: string,
): Promise<"won" | "lost" | { refused: string }> {
  const base = await findPublishedBase(context);
  if (!base) return { refused: "origin has none of this branch's commits yet" };
  // An empty lease means "only if it does not exist". A plain push would fast-forward another user's reservation.
  const args = [
    "push",
    "--porcelain",
    "--no-follow-tags",
    `--force-with-lease=${HEADS}${branch}:`,
    REMOTE,
    `${base}:${HEADS}${branch}`,
  ];
  const pushResult = await tryRunGit(context, args, NETWORK_OPTIONS).catch(() => undefined);
  if (pushResult && /^\*\t/m.test(pushResult.stdout)) return "won";
  return (await readReservations(context)).remote.includes(branch)
    ? "lost"
    : { refused: "origin did not accept the branch" };
}

/** Deletes the local branch unless it is checked out. Commits that HEAD lacks stay reachable from `refs/orch/released/`. */
export async function releaseLocally(context: GitContext, branch: string): Promise<boolean> {
  const tip = await resolveCommit(context, HEADS + branch);
  if (tip && !(await isAncestor(context, tip, "HEAD")))
    await updateRef(context, `refs/orch/released/${branch}/${tip}`, tip);
  return (await tryRunGit(context, ["branch", "--delete", "--force", branch])).exitCode === 0;
}

/** Deletes `branch` on origin if it is an ancestor of HEAD and is not updated concurrently. */
export async function releaseRemotely(context: GitContext, branch: string): Promise<boolean> {
  const [commit] = (await tryRunGit(context, ["ls-remote", REMOTE, HEADS + branch], NETWORK_OPTIONS)).stdout.split(
    "\t",
  );
  if (!commit || (await tryRunGit(context, ["merge-base", "--is-ancestor", commit, "HEAD"])).exitCode !== 0)
    return false;
  const args = ["push", `--force-with-lease=${HEADS}${branch}:${commit}`, REMOTE, `:${HEADS}${branch}`];
  return (await tryRunGit(context, args, NETWORK_OPTIONS)).exitCode === 0;
}

export async function addBranchWorktree(context: GitContext, branch: string, directory: string): Promise<void> {
  await runGit(context, ["worktree", "add", directory, branch]);
}
