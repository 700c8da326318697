import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { execa } from "execa";

/** What Orchard itself may write: its store, refs and branches, new objects, and its state directory. */
const ORCHARD_PATH =
  /^repo\/\.git\/(?:orch|objects|lfs|(?:logs\/)?refs\/(?:heads\/)?orch)(?:\/|$)|^home\/\.local(?:\/state(?:\/orchard(?:\/.*)?)?)?$/;

/** A digest and mode of everything else in the checkout, its git directory, the home directory and `origin.git`. */
export function snapshotUserState(repo) {
  const snapshot = {};
  const visit = (path) => {
    const absolutePath = join(repo.dir, path);
    const stats = fs.lstatSync(absolutePath, { throwIfNoEntry: false });
    if (!stats) return;
    if (!ORCHARD_PATH.test(path)) {
      const content = stats.isFile() ? createHash("sha256").update(fs.readFileSync(absolutePath)).digest("hex") : "";
      snapshot[path] = `${stats.mode.toString(8)} ${content}`;
    } else if (!/^home\/\.local(?:\/state)?$/.test(path)) return;
    if (stats.isDirectory()) for (const name of fs.readdirSync(absolutePath)) visit(`${path}/${name}`);
  };
  for (const path of ["repo", "home", "origin.git"]) visit(path);
  return snapshot;
}

/** Gives the user things to lose: a remote, another branch, a stash, an untracked file, a hook and a home directory. */
export function addUserState(repo) {
  repo.git("clone", "-q", "--bare", ".", "../origin.git");
  repo.git("remote", "add", "origin", join(repo.dir, "origin.git"));
  repo.git("fetch", "-q", "origin");
  repo.git("branch", "experiment", repo.git("commit-tree", "-p", "HEAD", "-m", "Experiment", "HEAD^{tree}"));
  repo.write({ "README.md": "stashed\n" });
  repo.git("stash", "-q");
  repo.write({
    "notes/draft.md": "untracked\n",
    ".git/hooks/post-merge": "#!/bin/sh\n",
    "../home/notes.txt": "personal\n",
    "../home/.gitconfig": "[color]\nui = never\n",
  });
}

/** Runs the shell `command` in a new clone of `commit`, and returns execa's result. */
export function runInFreshClone(repo, commit, command) {
  const directory = fs.mkdtempSync(join(repo.dir, "clone-"));
  repo.git("clone", "-q", "--shared", "--no-checkout", ".", directory);
  repo.git("-C", directory, "checkout", "-q", commit);
  return execa(command, { shell: true, cwd: directory, env: repo.env, extendEnv: false, reject: false, all: true });
}
