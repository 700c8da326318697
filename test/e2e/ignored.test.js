import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository } from "../support/batch.js";

const IGNORES = { ".gitignore": "out/\nlocal/\n*.bin\n", ".worktreeinclude": "local/settings\nlocal/other\n" };
const GIVEN = { "local/settings": "given\n", "local/other": "given\n" };

function createProject(tasks, options = {}) {
  const repo = createTestRepository({ files: IGNORES, tasks, config: { lanes: 1 }, ...options });
  repo.write(GIVEN);
  return repo;
}

/** Cleans up, and returns the copies that are left, by task, attempt and path. */
async function listCopiesAfterClean(repo) {
  const directory = (await repo.json("clean")).kept.find(({ why }) => why.includes("git ignores"))?.what;
  const names = directory ? fs.readdirSync(directory, { recursive: true }) : [];
  return Object.fromEntries(
    names
      .filter((name) => fs.lstatSync(join(directory, name)).isFile())
      .map((name) => [name.replace(/^[^/]+\//, ""), fs.readFileSync(join(directory, name), "utf8")]),
  );
}

test("ignored files that a worker wrote or edited outlive the next task and clean, and reach no commit", async () => {
  const writes = (text) =>
    `mkdir -p out; echo ${text} > out/report; echo ${text} > local/settings; ln -sf "$TEST_ROOT/agent.sh" out/link; echo > ${text}; finish`;
  const repo = createProject([
    createTaskFiles("A-1", { work: writes("first") }),
    createTaskFiles("B-1", { needs: ["A-1"], work: writes("later") }),
  ]);
  const batch = await repo.run("all");
  expect(batch.getNoticeText()).toMatch(/in no commit: local\/settings, out\/\. They are kept in \/.*A-1\/1\./);
  await repo.orch("integrate");
  expect(await listCopiesAfterClean(repo)).toEqual({
    "A-1/1/out/report": "first\n",
    "A-1/1/local/settings": "first\n",
    "B-1/1/out/report": "later\n",
    "B-1/1/local/settings": "later\n",
  });
  expect([repo.git("log", "--all", "--format=%h", "--", "out", "local"), repo.read("local/settings")]).toEqual([
    "",
    "given\n",
  ]);
});

test.each([
  ["blocked", 'echo Why > "$ORCH_TASK_DIR/.BLOCKED"; mark written', (repo) => repo.waitForBatchExit()],
  [
    "killed",
    "mark written; await never",
    (repo) => {
      process.kill(repo.getBatchPid(), "SIGKILL");
      return repo.waitForStatus(({ state }) => state === "interrupted");
    },
  ],
])("ignored files are kept for a task that is %s too", async (_how, ending, stop) => {
  const repo = createProject([createTaskFiles("A-1", { work: `mkdir out; echo half > out/report; ${ending}` })]);
  await repo.orch("run", "all", "--detach");
  await repo.waitForMarker("written");
  await stop(repo);
  expect(await listCopiesAfterClean(repo)).toEqual({ "A-1/1/out/report": "half\n" });
});

test("output of any size is kept, and what setup wrote is not", async () => {
  const work = "mkdir out; (cd out; touch $(seq 201)); head -c 10000001 /dev/zero > large.bin; echo > done; finish";
  const repo = createProject([createTaskFiles("A-1", { work })], { config: { setup: "echo > local/made" } });
  expect((await repo.run("all")).getNoticeText()).toContain("in no commit: large.bin, out/.");
  const copies = await listCopiesAfterClean(repo);
  expect([Object.keys(copies).length, copies["A-1/1/large.bin"].length]).toEqual([202, 10_000_001]);
});

test.each([{}, { setup: "echo > local/made" }])(
  "verify does not see a worker's file beside an included one, with %j",
  async (config) => {
    const verify = `grep -q given local/settings && test ! -e local/extra ${config.setup ? "&& test -f local/made" : ""}`;
    const work = "echo extra > local/extra; echo > done; finish";
    const repo = createProject([createTaskFiles("A-1", { work })], { verify, config });
    expect((await repo.run("all")).getTaskStates()).toEqual({ "A-1": "done" });
    expect(await listCopiesAfterClean(repo)).toEqual({ "A-1/1/local/extra": "extra\n" });
  },
);
