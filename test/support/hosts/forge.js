import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";

/** Logs every push. Nothing is rejected, so a test sees what the product tried. */
const LOG_PUSHES = "#!/bin/sh\ncat >> pushes.log\n";

/** The access level of each test user. `owner` holds the token. */
export const ACCESS = { owner: "write", writer: "write", reader: "read", outsider: "none" };
export const getUserId = (name) => Object.keys(ACCESS).indexOf(name) + 1;
export const getUserName = (id) => Object.keys(ACCESS)[id - 1];

/**
 * What all three fake hosts share: pull requests over a real bare repository. Tests may change `rules` at any time.
 * - `ci(head)` gives "passed", "failed", "pending", or nothing for no check. `required` says whether it blocks the merge.
 * - `approval`: a user must approve. `upToDate`: the branch must contain the base.
 * - `computing`: the number of polls of each head that report unknown mergeability.
 */
export function createForge(repo, rules) {
  const bare = join(repo.dir, "origin.git");
  repo.git("clone", "-q", "--bare", repo.root, bare);
  fs.writeFileSync(join(bare, "hooks/pre-receive"), LOG_PUSHES, { mode: 0o755 });
  const identity = ["-c", "user.name=Host", "-c", "user.email=host@example.invalid"];
  const options = { cwd: bare, env: { ...repo.env }, encoding: "utf8", stdio: "pipe" };
  const runGit = (...args) => execFileSync("git", [...identity, ...args], options).trimEnd();
  const tryRunGit = (...args) => {
    const { status, stdout } = spawnSync("git", args, options);
    return status === 0 ? stdout.trimEnd() : undefined;
  };
  const getBranchTip = (branch) => tryRunGit("rev-parse", "-q", "--verify", `refs/heads/${branch}`);
  const pollCounts = new Map();
  let lastCommentId = 0;

  const forge = {
    bare,
    git: runGit,
    rules: { ci: () => undefined, required: true, approval: false, upToDate: false, computing: 1, ...rules },
    pulls: [],
    tipOf: getBranchTip,
    show: (commit, path) => tryRunGit("show", `${commit}:${path}`),
    pull: (number) => forge.pulls[number - 1],
    headOf: (pull) => pull.head ?? getBranchTip(pull.branch),
    branches: () => runGit("for-each-ref", "--format=%(refname:short)", "refs/heads").split("\n"),

    /** Undefined where the branch has an open pull request already. */
    open({ branch, base, title, body }) {
      if (forge.pulls.some((pull) => pull.branch === branch && pull.state === "open")) return undefined;
      if (!getBranchTip(branch) || !getBranchTip(base)) throw new Error(`${branch} or ${base} is not a branch`);
      forge.pulls.push({ number: forge.pulls.length + 1, branch, base, title, body, state: "open", comments: [] });
      forge.rules.onOpen?.(forge.pulls.at(-1));
      return forge.pulls.at(-1);
    },
    comment(pull, author, text, extra) {
      pull.comments.push({ id: ++lastCommentId, author, text, ...extra });
      return pull.comments.at(-1);
    },
    close: (pull) => Object.assign(pull, { head: forge.headOf(pull), state: "closed" }),

    /** Why a merge would be refused. */
    obstacle(pull) {
      const head = forge.headOf(pull);
      if (!tryRunGit("merge-tree", "--write-tree", pull.base, head)) return "conflict";
      if (forge.rules.upToDate && tryRunGit("merge-base", "--is-ancestor", pull.base, head) === undefined)
        return "behind";
      if (forge.rules.required && (forge.rules.ci(head) ?? "passed") !== "passed") return "checks";
      return forge.rules.approval && !pull.approved ? "approval" : undefined;
    },
    /** The merge status that the next poll of `pull` reports. */
    prospect(pull) {
      if (pull.state !== "open") return "ended";
      const head = forge.headOf(pull);
      pollCounts.set(head, (pollCounts.get(head) ?? 0) + 1);
      return pollCounts.get(head) <= forge.rules.computing ? "computing" : (forge.obstacle(pull) ?? "ready");
    },
    merge(pull, title = pull.title) {
      forge.rules.beforeMerge?.(pull);
      const head = forge.headOf(pull);
      const commit = runGit(
        "commit-tree",
        "-p",
        pull.base,
        "-m",
        title,
        runGit("merge-tree", "--write-tree", pull.base, head),
      );
      runGit("update-ref", `refs/heads/${pull.base}`, commit);
      return Object.assign(pull, { head, state: "merged", mergedAs: commit });
    },
    /** Someone else commits to a branch. */
    commit(branch, files) {
      const worktree = fs.mkdtempSync(join(repo.dir, "other-"));
      runGit("worktree", "add", "-q", "--detach", worktree, branch);
      for (const [path, text] of Object.entries(files)) fs.writeFileSync(join(worktree, path), text);
      runGit("-C", worktree, "add", "-A");
      runGit("-C", worktree, "commit", "-q", "-m", "Someone else's change");
      runGit("-C", worktree, "update-ref", `refs/heads/${branch}`, "HEAD");
      runGit("worktree", "remove", worktree);
      return getBranchTip(branch);
    },
    pushes() {
      const log = join(bare, "pushes.log");
      const lines = fs.existsSync(log) ? fs.readFileSync(log, "utf8").trimEnd().split("\n") : [];
      return lines.map((line) => line.split(" ")).map(([from, to, ref]) => ({ from, to, ref }));
    },
    /** Pushes to the default branch, and those that dropped commits from a branch that stayed. */
    forbiddenPushes: () =>
      forge.pushes().filter(({ from, to, ref }) => {
        const isUpdate = Number(from) !== 0 && Number(to) !== 0;
        return (
          ref === "refs/heads/main" || (isUpdate && tryRunGit("merge-base", "--is-ancestor", from, to) === undefined)
        );
      }),
  };
  return forge;
}
