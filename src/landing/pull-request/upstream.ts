import PQueue from "p-queue";
import { isBranchPrefixTaken } from "../../git/branch-prefix.js";
import { dryRunPush, fetchBranch, getRemoteHead, PushRejectedError, RemoteUnreachableError } from "../../git/remote.js";
import type { Repo } from "../../git/repo.js";
import type { CodeHost } from "../../hosts/host.js";
import { openHost } from "../../hosts/index.js";
import { InputError } from "../../support/errors.js";

/** `origin`, through its API and through git. */
export interface Upstream {
  host: CodeHost;
  /** Fetches the default branch. */
  tip(): Promise<string>;
  /** What the last fetch found. */
  lastTip(): string;
  /** Whether a branch named `task`, here or on origin, prevents the creation of `task/<name>`. */
  isPrefixTaken: boolean;
}

/** Tries both credentials, so that no agent works on what could never be pushed. */
export async function openUpstream(repo: Repo): Promise<Upstream> {
  const host = await openHost(repo);
  const { defaultBranch } = host;
  if (!defaultBranch)
    throw new InputError(`The repository on ${host.name} is empty. Push a first commit, then run again.`);
  // Concurrent fetches into one ref would fail to lock it.
  const fetches = new PQueue({ concurrency: 1 });
  let last = "";
  const tip = (): Promise<string> =>
    fetches.add(async () => {
      last = await fetchBranch(repo, defaultBranch);
      return last;
    });
  try {
    await dryRunPush(repo, await tip(), { branch: "task/orchard-rehearsal", defaultBranch });
    const isPrefixTaken =
      (await isBranchPrefixTaken(repo, "task")) || (await getRemoteHead(repo, "task")) !== undefined;
    return { host, tip, lastTip: () => last, isPrefixTaken };
  } catch (error) {
    if (!(error instanceof RemoteUnreachableError || error instanceof PushRejectedError)) throw error;
    throw new InputError(`${error.message}\n  Git must be able to fetch from origin and push to it without a prompt.`);
  }
}
