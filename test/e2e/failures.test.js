// Seeded kills at random moments. The long run: ORCH_KILLS=500 npm test -- faults
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { waitUntil } from "../support/environment.js";

const KILLS = Number(process.env.ORCH_KILLS ?? 15);
const SEED = Number(process.env.ORCH_SEED ?? 1);

/** Writes a new file at each step, and only then logs it outside the lane. */
const WORK = `
exec 9> "$TEST_ROOT/$ORCH_TASK_ID.lock"
flock -n 9 || mark doubled
setsid sleep 600 >/dev/null 2>&1 &
mkdir -p out
sed -i '/^[<=>]/d' shared
grep -q $ORCH_TASK_ID shared || echo $ORCH_TASK_ID >> shared
for step in 1 2 3; do
  echo $step > out/$ORCH_TASK_ID-$N-$step && echo out/$ORCH_TASK_ID-$N-$step >> "$TEST_ROOT/written"
  tick
  sleep 0.05
done
finish`;

const GRAPH = { "A-1": [], "B-1": [], "C-1": [], "D-1": ["A-1"], "E-1": ["B-1", "C-1"], "F-1": ["D-1", "E-1"] };

function kill(repo, victims) {
  const has = (pid, file, text) => {
    try {
      return fs.readFileSync(`/proc/${pid}/${file}`, "utf8").includes(text);
    } catch {
      return false;
    }
  };
  const fits = {
    batch: (pid) => has(pid, "cmdline", "dist/batch/main.js"),
    agents: (pid) => has(pid, "environ", "ORCH_ROLE="),
    all: () => true,
  };
  const signalled = repo
    .processes()
    .filter(fits[victims])
    .filter((pid) => {
      try {
        return process.kill(pid, "SIGKILL");
      } catch {
        return false;
      }
    });
  return signalled.length > 0;
}

/** One batch, killed and resumed until it is done or the kills run out. Returns the invariant violations. */
async function runBatchWithKills(nextFault, tally) {
  const repo = createTestRepository({
    commit: false,
    files: { shared: "start\n" },
    config: { lanes: 3, maxIterations: 100 },
    tasks: Object.entries(GRAPH).map(([id, needs], index) =>
      createTaskFiles(id, { needs, steps: 3, work: WORK, level: index % 2 ? 2 : 0 }),
    ),
    verify: 'sleep 0.05 && git diff --quiet HEAD && git rev-parse "HEAD^{tree}" >> "$TEST_ROOT/verified"',
    merger: "sed -i '/^[<=>]/d' shared",
  });
  repo.write({ "README.md": "an edit of the user's", untracked: "theirs" });
  const before = repo.snapshotCheckout();

  let now = await repo.getStatus();
  while (now.state !== "finished" || now.tasks.some(({ state }) => state !== "done")) {
    // Three killed reviewers in a row block a task, as they should.
    const stuck = now.state === "finished" && now.tasks.find(({ state }) => state === "blocked" || state === "failed");
    if (stuck) tally.retries.push(stuck.reason);
    expect(tally.retries.length, tally.retries.join("\n")).toBeLessThan(5 + KILLS / 20);
    const command = repo.spawn(stuck ? ["retry", stuck.id] : now.state ? ["resume"] : ["run", "all", "--allow-dirty"]);
    let ended = false;
    command.then(() => (ended = true));
    for (let dead = false; !dead && !ended && tally.kills < KILLS;) {
      const [delay, victims] = nextFault();
      await Promise.race([sleep(delay), command]);
      const hit = !ended && kill(repo, victims);
      if (hit) tally.kills++;
      dead = hit && victims !== "agents";
    }
    const { exitCode, all } = await command;
    expect(exitCode, all).not.toBe(2);
    now = await repo.waitForBatchExit();
    expect([null, "interrupted", "finished"], now.all).toContain(now.state);
  }
  // A kill between the journal's last line and the end of the process leaves only cleanup to do.
  await repo.orch("abort");

  const lines = (name) => repo.read(`../${name}`).trim().split("\n");
  const commits = repo.git("log", "--format=%T %s", "--grep=^task(", `main..${now.branch}`).split("\n");
  const [files, verified] = [new Set(now.listFiles()), new Set(lines("verified"))];
  tally.batches++;
  tally.files += lines("written").length;
  await waitUntil(() => repo.processes().length === 0, 5).catch(() => {});
  return {
    lost: [
      ...lines("written").filter((path) => !files.has(path)),
      ...Object.keys(GRAPH).filter((id) => !now.show("shared").includes(id)),
    ],
    landed: commits.map((line) => line.match(/task\((.*?)\)/)[1]).sort(),
    unverified: commits.filter((line) => !verified.has(line.split(" ")[0])),
    orphans: repo.processes(),
    doubled: repo.hasMarker("doubled"),
    checkoutChanged: JSON.stringify(repo.snapshotCheckout()) !== JSON.stringify(before),
  };
}

test.skipIf(process.platform !== "linux")(
  `${KILLS} kills at random moments lose nothing`,
  { timeout: 180_000 + KILLS * 20_000 },
  async () => {
    const fault = fc.tuple(fc.noBias(fc.integer({ min: 100, max: 2000 })), fc.constantFrom("batch", "agents", "all"));
    const faults = await fc.sample(fault, { seed: SEED, numRuns: 1000 });
    const tally = { kills: 0, batches: 0, files: 0, retries: [] };
    let drawn = 0;
    while (tally.kills < KILLS) {
      const found = await runBatchWithKills(() => faults[drawn++ % faults.length], tally);
      expect(found).toEqual({
        lost: [],
        landed: Object.keys(GRAPH),
        unverified: [],
        orphans: [],
        doubled: false,
        checkoutChanged: false,
      });
    }
    console.log({ seed: SEED, ...tally });
  },
);
