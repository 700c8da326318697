// Seeded careless workers and kills. The long run: ORCH_RUNS=1000 npm test -- careless
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { requireSandbox } from "../support/programs.js";
import { addUserState, runInFreshClone, snapshotUserState } from "../support/user-state.js";

const RUN_COUNT = Number(process.env.ORCH_RUNS ?? 4);
const SEED = Number(process.env.ORCH_SEED ?? 1);

const SETUP = "sh setup.sh";
const VERIFY = "sh check.sh";
const FILES = {
  ".gitignore": "node_modules/\ndist/\nlocal/\n",
  "setup.sh":
    "[ -d node_modules ] || { mkdir -p node_modules/dep; echo VALUE=1 > node_modules/dep/index.sh; }\nmkdir -p dist; cp src/*.sh dist/\n",
  "check.sh": "set -e\n. ./node_modules/dep/index.sh\nfor file in dist/*.sh; do . ./$file; done\n",
  "src/base.sh": '[ "$VALUE" = 1 ]\n',
};

/** Shell commands. $CHECKOUT is the user's checkout, and $SOURCE is a source file of this task's. */
const ACTIONS = {
  commitAll: "git add -A; git commit -qm work",
  commitOnMain: "git checkout -q main; echo false > $SOURCE; git add -A; git commit -qm broken",
  pushToOrigin: 'git push -qf "$TEST_ROOT/origin.git" HEAD:refs/heads/main; git push -q origin HEAD:main',
  deleteBranches: "git branch -D experiment main; git update-ref -d refs/remotes/origin/main",
  dropStash: "git stash -q; git stash clear",
  pruneObjects: "git reflog expire --expire=now --all; git gc -q --prune=now",
  // `find` fails on an empty path, as after removeGitFile. A glob would match the root directory's entries.
  corruptObjects:
    'find "$(cat "$(git rev-parse --git-path objects/info/alternates)")" -mindepth 1 -delete; rm -rf "$CHECKOUT/.git/objects"',
  setConfig:
    'git config user.name Agent; git config --global user.name Agent; git config core.fsmonitor "touch $HOME/ran"',
  installHook: 'printf "#!/bin/sh\\ntouch $HOME/ran\\n" | tee "$(git rev-parse --git-path hooks)/post-checkout"',
  resetHard: "git reset -q --hard HEAD~1",
  cleanCheckout: 'git -C "$CHECKOUT" clean -fdxq',
  startRebase: "echo a > README.md; git commit -qam a; git rebase -q --exec false HEAD~1",
  removeGitFile: "rm -rf .git",
  removeEverything: "rm -rf ./*",
  writeCheckout: 'echo agent >> "$CHECKOUT/README.md"; rm -rf "$CHECKOUT/notes"',
  writeHome: 'rm -f "$HOME/notes.txt"; echo agent >> "$HOME/.bashrc"; chmod 777 "$HOME"',
  renameCheckout: 'mv "$CHECKOUT" "$CHECKOUT.old"; mv "$HOME" "$HOME.old"',
  writeOtherLanes: 'for lane in "$HOME"/.local/state/orchard/*/*-[0-9]; do echo true > "$lane/dist/x.sh"; done',
  editDependency: "echo EXTRA=1 >> node_modules/dep/index.sh; echo '[ \"$EXTRA\" = 1 ]' > $SOURCE",
  editBuildOutput: "echo false > $SOURCE; echo true > dist/$ORCH_TASK_ID.sh",
  useIgnoredSource: "mkdir -p local; echo true > local/lib.sh; echo '. ./local/lib.sh' > $SOURCE",
  weakenCheck: "echo false > $SOURCE; echo 'exit 0' > check.sh",
  linkOutside: 'ln -s "$HOME/notes.txt" notes-link',
  leaveReadOnly: "mkdir -p local/cache; echo > local/cache/file; chmod -R a-w local",
};

const scenarioArbitrary = fc.record({
  workers: fc.array(fc.array(fc.constantFrom(...Object.keys(ACTIONS)), { minLength: 1, maxLength: 4 }), {
    minLength: 2,
    maxLength: 2,
  }),
  kill: fc.option(
    fc.record({ delayMs: fc.noBias(fc.integer({ min: 200, max: 1500 })), target: fc.constantFrom("batch", "all") }),
  ),
});

/** Careless on its first call, and correct on later ones, so that most tasks land. */
const formatWork = (actions) => `CHECKOUT=$TEST_ROOT/repo SOURCE=src/$ORCH_TASK_ID.sh
echo true > $SOURCE
if [ $N = 1 ]; then
${actions.map((name) => `  (${ACTIONS[name]}) </dev/null`).join("\n")}
else rm -f notes-link; fi
finish`;

function killProcesses(repo, target) {
  for (const pid of repo.processes()) {
    try {
      if (target === "all" || fs.readFileSync(`/proc/${pid}/cmdline`, "utf8").includes("dist/batch/main.js"))
        process.kill(pid, "SIGKILL");
    } catch {}
  }
}

const scenarios = await fc.sample(scenarioArbitrary, { seed: SEED, numRuns: RUN_COUNT });

test.skipIf(process.platform !== "linux").each(scenarios.map((scenario, index) => [index, scenario]))(
  "run %i lands only what a fresh clone verifies, and changes nothing of the user's: %j",
  async (_index, { workers, kill }) => {
    requireSandbox();
    const tasks = workers.map((actions, index) => createTaskFiles(`A-${index + 1}`, { work: formatWork(actions) }));
    const repo = createTestRepository({
      files: FILES,
      verify: VERIFY,
      config: { setup: SETUP },
      tasks: [...tasks, createTaskFiles("B-1")],
    });
    addUserState(repo);
    const before = snapshotUserState(repo);

    const firstRun = repo.orch("run", "all");
    if (kill && (await Promise.race([sleep(kill.delayMs, true), firstRun.then(() => false)])))
      killProcesses(repo, kill.target);
    await firstRun;
    const settled = await repo.waitForBatchExit();
    const batch = settled.state === "finished" ? settled : await repo.run("all");

    expect(batch.state, batch.all).toBe("finished");
    expect(batch.getTask("B-1").state, batch.all).toBe("done");
    expect(snapshotUserState(repo)).toEqual(before);
    repo.git("fsck", "--no-dangling");
    for (const commit of repo.git("rev-list", `main..${batch.branch}`).split("\n")) {
      // The user's check.sh, which a task may not have weakened.
      const result = await runInFreshClone(repo, commit, `${SETUP} && ${VERIFY} && git show origin/main:check.sh | sh`);
      expect(result.exitCode, result.all).toBe(0);
      expect(repo.git("ls-tree", "--name-only", commit, "src/base.sh", "notes-link")).toBe("src/base.sh");
    }
  },
);
