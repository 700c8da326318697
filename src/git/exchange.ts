import { join } from "node:path";
import { InputError } from "../support/errors.js";
import { readText } from "../support/files.js";
import type { EncryptedPackStore } from "./encrypted-packs.js";
import { runGitWithRetry } from "./remote.js";
import type { Repo } from "./repo.js";
import { runGit, tryRunGit } from "./run.js";

/** The namespace of the refs that transfer commits between machines, on the remote and in a worker's clone. */
export const EXCHANGE_REF_PREFIX = "refs/orch/exchange";

const FETCH_FLAGS = [
  "--quiet",
  "--no-write-fetch-head",
  "--no-tags",
  "--no-prune",
  "--no-recurse-submodules",
  "--no-auto-gc",
];
/** A pre-push hook is meant for branches, and may run a whole test suite. */
const PUSH_FLAGS = ["--quiet", "--no-verify", "--no-follow-tags", "--no-signed", "--recurse-submodules=no"];
/** Keeps the command line below the OS length limit. */
const MAX_REFS_PER_PUSH = 200;

/** The git remote through which a batch and its workers transfer commits. It never force-pushes or updates a branch. */
export class CheckpointExchange {
  private constructor(
    private readonly repo: Repo,
    readonly remote: string,
    /** The abbreviated root commit, which identifies clones of one project regardless of their remote URLs. */
    readonly project: string,
  ) {}

  static async open(repo: Repo): Promise<CheckpointExchange> {
    const remote = (await tryRunGit(repo, ["config", "orch.remote"])).stdout.trim() || "origin";
    const [remotes, shallow, rootCommitResult] = await Promise.all([
      runGit(repo, ["remote"]),
      runGit(repo, ["rev-parse", "--is-shallow-repository"]),
      tryRunGit(repo, ["rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"]),
    ]);
    if (!remotes.split("\n").includes(remote)) {
      throw new InputError(
        `Code reaches other machines through a git remote, and this clone has none named ${remote}. Add it, or name another with: git config orch.remote NAME`,
      );
    }
    if (shallow === "true")
      throw new InputError("A shallow clone cannot share work with other machines. Run: git fetch --unshallow");
    if (rootCommitResult.exitCode !== 0)
      throw new InputError("This clone has no commit checked out. Check out a branch first.");
    return new CheckpointExchange(repo, remote, rootCommitResult.stdout.slice(0, 12));
  }

  /** Encrypts `commits`, and creates or fast-forwards each named ref to its carrier. Returns the carriers by name. */
  async push(commits: Record<string, string>, packStore: EncryptedPackStore): Promise<Record<string, string>> {
    const carriers: Record<string, string> = {};
    for (const [name, commit] of Object.entries(commits)) carriers[name] = await packStore.encryptPack(commit);
    await this.transferLfsObjects("push", Object.values(commits));
    await this.pushRefspecs(
      Object.entries(carriers).map(([name, carrier]) => `${carrier}:${EXCHANGE_REF_PREFIX}/${name}`),
    );
    return carriers;
  }

  /** Checks that git can authenticate for a push, without sending objects. */
  dryRunPush(name: string): Promise<void> {
    return this.pushRefspecs([`HEAD:${EXCHANGE_REF_PREFIX}/${name}`], "--dry-run");
  }

  /** Fetches the carriers `names`. `keep` creates local refs for them. `have` is a local carrier that no ref points to. */
  async fetch(names: readonly string[], { keep, have }: { keep?: boolean; have?: string } = {}): Promise<void> {
    const tips = have ? [`--negotiation-tip=${have}`] : [];
    const refspecs = names.map((name) => `${EXCHANGE_REF_PREFIX}/${name}`).map((ref) => (keep ? `${ref}:${ref}` : ref));
    await runGitWithRetry(this.repo, ["fetch", ...FETCH_FLAGS, ...tips, "--refmap=", this.remote, ...refspecs]);
  }

  /** Fetches the Git LFS objects of `commit`. */
  fetchLargeFiles(commit: string): Promise<void> {
    return this.transferLfsObjects("fetch", [commit]);
  }

  /** The carriers on the remote, by name. `pattern` may end in `*`. */
  async list(pattern: string): Promise<Map<string, string>> {
    const output = await runGitWithRetry(this.repo, ["ls-remote", this.remote, `${EXCHANGE_REF_PREFIX}/${pattern}`]);
    const rows = output.split("\n").map((line) => line.split(`\t${EXCHANGE_REF_PREFIX}/`));
    return new Map(rows.flatMap(([commit, name]) => (commit && name ? [[name, commit] as const] : [])));
  }

  async remove(names: readonly string[]): Promise<void> {
    for (let offset = 0; offset < names.length; offset += MAX_REFS_PER_PUSH)
      await this.pushRefspecs(
        names.slice(offset, offset + MAX_REFS_PER_PUSH).map((name) => `:${EXCHANGE_REF_PREFIX}/${name}`),
      );
  }

  /** An LFS object that is missing locally came from another machine, which has already pushed it. */
  private async transferLfsObjects(verb: "push" | "fetch", commits: string[]): Promise<void> {
    if (!/filter=lfs/.test(readText(join(this.repo.root, ".gitattributes")) ?? "")) return;
    await runGitWithRetry(this.repo, ["-c", "lfs.allowincompletepush=true", "lfs", verb, this.remote, ...commits]);
  }

  private async pushRefspecs(refspecs: string[], ...flags: "--dry-run"[]): Promise<void> {
    await runGitWithRetry(this.repo, ["push", ...PUSH_FLAGS, ...flags, this.remote, ...refspecs]);
  }
}
