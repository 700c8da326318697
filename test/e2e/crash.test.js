import { spawn } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { waitUntil } from "../support/environment.js";

const getJournalPath = (repo, { id }) => join(repo.root, ".git/orch/batches", id, "journal.jsonl");
const leavesFiles = createTaskFiles("B-1", {
  needs: ["A-1"],
  work: `exec 9> "$TEST_ROOT/lock"; flock -n 9 || mark doubled
    [ -f kept ] && { finish; exit; }; echo > kept; echo edited >> README.md; mark working; await never`,
});

async function createKilledBatch(mark, options) {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1"), leavesFiles], ...options });
  await repo.orch("run", "all", "--detach");
  await repo.waitForMarker(mark);
  process.kill(repo.getBatchPid(), "SIGKILL");
  await repo.waitForStatus(({ state }) => state === "interrupted");
  return repo;
}

test("after kill -9, resume keeps the lane's files, ends the old worker and repeats no landed task", async () => {
  const repo = await createKilledBatch("working");
  fs.appendFileSync(getJournalPath(repo, await repo.getStatus()), '{"at":1,"type":"task.lan');
  expect((await repo.getStatus()).getTaskStates()).toEqual({ "A-1": "done", "B-1": "waiting" });

  const batch = await repo.runCommand("resume");
  expect(batch).toMatchObject({ exitCode: 0, state: "finished" });
  expect(batch.show("README.md")).toBe("A project\nedited");
  expect(batch.listCommitSubjects()).toHaveLength(2);
  expect(repo.countCalls("worker", "A-1")).toBe(1);
  expect(repo.hasMarker("doubled")).toBe(false);
  expect(repo.processes()).toEqual([]);
});

const formatHangOnce = (then) => `if mkdir "$TEST_ROOT/marks/there" 2>/dev/null; then sleep 300; fi; ${then}`;

test.each([
  ["verify", { tasks: [createTaskFiles("A-1")], verify: formatHangOnce("true") }],
  [
    "review",
    {
      tasks: [createTaskFiles("A-1", { level: 2, work: 'echo > out; : > "$ORCH_TASK_DIR/.DONE"; tick_all' })],
      reviewer: formatHangOnce("echo 'Verdict: APPROVE'"),
    },
  ],
])("a kill during %s is resumed by run, with no new worker", async (_phase, options) => {
  const repo = await createKilledBatch("there", options);
  const before = await repo.getStatus();
  const batch = await repo.run("all");
  expect(batch).toMatchObject({ exitCode: 0, id: before.id });
  expect(repo.countCalls("worker")).toBe(1);
  expect(repo.processes()).toEqual([]);
});

test("a kill during a merge loses neither side", async () => {
  const edits = (id, other) => createTaskFiles(id, { work: `mark ${id}; await ${other}; echo ${id} > shared; finish` });
  const repo = await createKilledBatch("there", {
    files: { shared: "\n" },
    tasks: [edits("A-1", "B-1"), edits("B-1", "A-1")],
    merger: formatHangOnce("sed -i '/^[<=>]/d' shared"),
  });
  expect((await repo.runCommand("resume")).show("shared").split("\n").sort()).toEqual(["A-1", "B-1"]);
  expect(repo.countCalls("worker")).toBe(2);
});

test("a task that reached the branch but not the journal does not land twice", async () => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1")] });
  const file = getJournalPath(repo, await repo.run("all"));
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/^.*"task\.landed"[\s\S]*/m, ""));
  expect((await repo.getStatus()).state).toBe("interrupted");
  const batch = await repo.runCommand("resume");
  expect(batch.getTask("A-1")).toMatchObject({ state: "done", verify: { result: "passed" } });
  expect(batch.listCommitSubjects()).toHaveLength(1);
});

test("stale git locks and a reused process id do not prevent a resume", async () => {
  const repo = await createKilledBatch("working");
  const { id, branch } = await repo.getStatus();
  const stranger = spawn("sleep", ["300"]);
  onTestFinished(() => stranger.kill());
  const owners = join(repo.root, ".git/orch/owners");
  const owner = join(owners, fs.readdirSync(owners)[0]);
  fs.writeFileSync(owner, fs.readFileSync(owner, "utf8").replace(/"pid":\d+/, `"pid":${stranger.pid}`));
  repo.write({
    [`.git/refs/heads/${branch}.lock`]: "",
    [`.git/refs/orch/${id}/B-1/1.lock`]: "",
    ".git/orch/worktrees/lane-1/index.lock": "",
  });

  expect((await repo.runCommand("resume")).exitCode).toBe(0);
  expect(stranger.exitCode ?? stranger.signalCode).toBe(null);
});

test("--no-resume starts a new batch, and the old work can still be rescued", async () => {
  const repo = await createKilledBatch("working");
  const old = await repo.getStatus();
  repo.commit(createTaskFiles("B-1"));
  const batch = await repo.run("all", "--no-resume");
  expect(batch.branch).not.toBe(old.branch);
  expect(batch.listFiles()).not.toContain("kept");
  const { branch } = await repo.json("rescue", "B-1", "--batch", old.id);
  expect(repo.git("show", `${branch}:README.md`)).toBe("A project\nedited");
});

test("abort of an interrupted batch ends its surviving workers and saves their files", async () => {
  const repo = await createKilledBatch("working");
  expect((await repo.runCommand("abort")).state).toBe("aborted");
  expect(repo.processes()).toEqual([]);
  expect((await repo.orch("diff", "B-1")).stdout).toContain("+edited");
});

test("a resume from another branch continues with the batch's own tasks and verify", async () => {
  const repo = await createKilledBatch("working", { verify: "test -f README.md" });
  repo.git("switch", "-q", "--detach", "HEAD~1");
  expect(await repo.runCommand("resume")).toMatchObject({ exitCode: 0, verify: "test -f README.md" });
});

test("a worker that is killed gets a fresh iteration with its files", async () => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("A-1", { work: "[ -f kept ] && finish || { echo > kept; kill -9 $$; }" })],
  });
  expect((await repo.run("all")).listFiles()).toContain("kept");
});

test("the watchdog restarts a crashed batch, up to its restart limit", async () => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("A-1", { work: "echo $N >> out; mark at-$N; await go; finish" })],
  });
  const run = repo.spawn(["run", "all", "--watchdog", "--interval", "0.1", "--max-restarts", "1"]);
  for (const mark of ["at-1", "at-2"]) {
    await repo.waitForMarker(mark);
    process.kill(repo.getBatchPid(), "SIGKILL");
  }
  expect(await run).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("used its 1 restarts") });

  await repo.orch("resume", "--detach", "--watchdog", "--interval", "0.1");
  await repo.waitForMarker("at-3");
  process.kill(repo.getBatchPid(), "SIGKILL");
  await repo.waitForMarker("at-4");
  repo.createMarker("go");
  expect((await repo.waitForBatchExit()).show("out")).toBe("1\n2\n3\n4");
  await waitUntil(() => repo.processes().length === 0);
});

test("a journal from a later format is refused with its version", async () => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1")] });
  const file = getJournalPath(repo, await repo.run("all"));
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace('"version":1', '"version":99'));
  expect(await repo.orch("status")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/journal\.jsonl:1 .*format 99/),
  });
});
