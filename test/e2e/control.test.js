import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository, getTaskDirectory } from "../support/batch.js";
import { waitUntil } from "../support/environment.js";

/** Its first iteration does half the work and waits for the test. Its second finishes. */
const createHalfFinishedTask = (id = "A-1") =>
  createTaskFiles(id, {
    steps: 2,
    work: "if [ -f half ]; then echo > rest; finish; else echo half > half; tick; mark half; await go; fi",
  });

async function startBatch(options, ...args) {
  const repo = createTestRepository({ tasks: [createHalfFinishedTask()], ...options });
  await repo.orch("run", "all", "--detach", ...args);
  await repo.waitForMarker("half");
  return repo;
}

test("pause lets the iteration end and starts nothing, and resume continues from there", async () => {
  const repo = await startBatch({ tasks: [createHalfFinishedTask(), createTaskFiles("B-1", { needs: ["A-1"] })] });
  expect(await repo.runCommand("pause")).toMatchObject({ exitCode: 0, state: "paused" });
  repo.createMarker("go");
  expect(await repo.waitForBatchExit()).toMatchObject({ state: "paused" });
  expect(repo.countCalls("worker")).toBe(1);

  const batch = await repo.runCommand("resume");
  expect(batch).toMatchObject({ exitCode: 0, state: "finished" });
  expect(batch.show("half")).toBe("half");
});

test("run --request-stop pauses, and resume works while the last iteration still runs", async () => {
  const repo = await startBatch();
  expect((await repo.runCommand("run", "--request-stop")).state).toBe("paused");
  expect((await repo.runCommand("resume", "--detach")).state).toBe("running");
  repo.createMarker("go");
  expect((await repo.waitForBatchExit()).getTaskStates()).toEqual({ "A-1": "done" });
});

test("abort --hard ends every descendant, keeps the work, and a later run continues from it", async () => {
  const daemon = "setsid sh -c 'trap \"\" TERM; sleep 300' >/dev/null 2>&1 &";
  const repo = await startBatch({
    tasks: [
      createTaskFiles("A-1", {
        work: `[ -f half ] && { finish; exit; }; echo half > half; ${daemon} mark half; await never`,
      }),
    ],
  });
  const batch = await repo.runCommand("abort", "--hard");
  expect(batch).toMatchObject({ state: "aborted", exitCode: 0 });
  expect(repo.processes()).toEqual([]);
  expect((await repo.orch("diff", "A-1")).stdout).toContain("+half");
  expect((await repo.run("all")).show("half")).toBe("half");
});

test("abort lets a worker wrap up, and starts no other", async () => {
  const repo = await startBatch({
    tasks: [createTaskFiles("A-1", { work: "mark half; await go; echo late > late" }), createTaskFiles("B-1")],
    config: { lanes: 1 },
  });
  const aborting = repo.spawn(["abort"]);
  await once(aborting.stdout, "data");
  repo.createMarker("go");
  await aborting;
  expect((await repo.getStatus()).state).toBe("aborted");
  expect((await repo.orch("diff", "A-1")).stdout).toContain("+late");
  expect(repo.countCalls("worker")).toBe(1);
});

test("a dev server does not outlive its task", async () => {
  const work = `exec 9> "$TEST_ROOT/lock"; flock 9; setsid sleep 300 >/dev/null 2>&1 & echo > out; finish`;
  const repo = createTestRepository({
    verify: 'flock -n "$TEST_ROOT/lock" true',
    tasks: [createTaskFiles("A-1", { work })],
  });
  expect((await repo.run("all")).getTask("A-1").verify.result).toBe("passed");
});

test("Ctrl-C once pauses, and twice stops at once", async () => {
  const repo = createTestRepository({ tasks: [createHalfFinishedTask()] });
  const run = repo.spawn(["run", "all"]);
  await repo.waitForMarker("half");
  run.kill("SIGINT");
  await repo.waitForStatus(({ state }) => state === "paused");
  run.kill("SIGINT");
  expect((await run).exitCode).toBe(1);
  expect((await repo.getStatus()).state).toBe("aborted");
  expect((await repo.runCommand("resume")).getTaskStates()).toEqual({ "A-1": "done" });
});

test("the batch outlives the terminal that started it", async () => {
  const repo = createTestRepository({ tasks: [createHalfFinishedTask()] });
  const run = repo.spawn(["run", "all"]);
  await repo.waitForMarker("half");
  run.kill("SIGKILL");
  await run;
  repo.createMarker("go");
  expect((await repo.waitForBatchExit()).getTaskStates()).toEqual({ "A-1": "done" });
});

test("a second run reports the running batch, and adds its own tasks, uncommitted ones too", async () => {
  const repo = await startBatch();
  repo.write(createTaskFiles("B-1"));
  const second = await repo.run("B-1", "--detach");
  expect(second.all).toContain(`Batch ${second.id} is already running here (process ${repo.getBatchPid()})`);
  await repo.waitForStatus((now) => now.getTask("B-1").state === "done");
  expect((await repo.run("all", "--no-resume")).exitCode).toBe(2);
  repo.createMarker("go");
  expect((await repo.waitForBatchExit()).getTaskStates()).toEqual({ "A-1": "done", "B-1": "done" });
  expect((await repo.orch("integrate")).exitCode).toBe(0);
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("runs that start together make one batch", async () => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1"), createTaskFiles("B-1")] });
  const runs = await Promise.all([1, 2, 3].map(() => repo.orch("run", "all")));
  expect(runs.map(({ exitCode }) => exitCode)).toEqual([0, 0, 0]);
  expect(repo.countCalls("worker")).toBe(2);
});

test("skip stops a running task, and retry restarts it with its work", async () => {
  const repo = await startBatch();
  await repo.orch("skip", "A-1");
  expect(await repo.waitForBatchExit()).toMatchObject({ state: "finished", tasks: [{ state: "skipped" }] });
  expect((await repo.runCommand("retry", "A-1")).show("half")).toBe("half");
});

test("retry uses the PROMPT.md as the user has fixed it, and --fresh does not reuse the old work", async () => {
  const work =
    'echo > try-$N; grep -q Mended "$ORCH_TASK_DIR/PROMPT.md" && finish || echo stuck > "$ORCH_TASK_DIR/.BLOCKED"';
  const repo = createTestRepository({
    tasks: [createTaskFiles("A-1", { work }), createTaskFiles("B-1", { needs: ["A-1"] })],
  });
  await repo.run("all");
  await repo.orch("retry", "A-1", "--fresh");
  const prompt = `${getTaskDirectory("A-1")}/PROMPT.md`;
  repo.write({ [prompt]: repo.read(prompt).replace("The mission", "Mended mission") });
  const batch = await repo.runCommand("retry", "A-1");
  expect(batch.getTaskStates()).toEqual({ "A-1": "done", "B-1": "done" });
  expect(batch.listFiles().filter((path) => path.startsWith("try"))).toEqual(["try-2", "try-3"]);
  expect((await repo.orch("diff", "A-1", "--attempt", "1", "--stat")).stdout).toContain("try-1");
});

test("--next runs one ready task at a time, onto the same branch", async () => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { needs: ["B-1"] }), createTaskFiles("B-1")] });
  const first = await repo.run("--next");
  expect(first).toMatchObject({ exitCode: 0, tasks: [{ id: "B-1", state: "done" }] });
  expect((await repo.run("--next")).listCommitSubjects()).toHaveLength(2);
  expect((await repo.run("all")).all).toContain("Nothing to run");
});

test("--stop-after-task pauses when that task has ended", async () => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1"), createTaskFiles("B-1", { needs: ["A-1"] })] });
  const batch = await repo.run("all", "--stop-after-task", "A-1");
  expect(batch).toMatchObject({ exitCode: 1, state: "paused" });
  expect(batch.getTaskStates()).toEqual({ "A-1": "done", "B-1": "waiting" });
  expect((await repo.run("all")).getTaskStates()).toEqual({ "A-1": "done", "B-1": "done" });
});

test("takeover hands the work to the user, and takes their changes back", async () => {
  const repo = await startBatch();
  const { dir } = await repo.json("takeover", "A-1");
  expect(fs.readFileSync(join(dir, "half"), "utf8")).toBe("half\n");
  fs.writeFileSync(join(dir, "by-hand"), "mine\n");
  await repo.waitForBatchExit();
  await repo.orch("clean");
  const batch = await repo.runCommand("takeover", "A-1", "--return");
  expect(batch.show("by-hand")).toBe("mine");
});

test("a usage limit pauses the batch, which resumes automatically and charges no attempt", async () => {
  const work = '[ $N = 1 ] && { echo "429 Too Many Requests" >&2; exit 1; }; echo > out; finish';
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { work })] });
  const batch = await repo.run("all");
  expect(batch.all).toMatch(/Waiting until .*429/);
  expect(batch.getTask("A-1")).toMatchObject({ state: "done", unfinished: 0, attempt: 1 });
});

test.each([
  ["a lost login", "401 Unauthorized: please log in", "login"],
  ["a full disk", "write failed: No space left on device", "machine"],
])("%s pauses the batch with the remedy, and fails no task", async (_name, words, cause) => {
  const work = `[ -e "$TEST_ROOT/marks/fixed" ] || { echo "${words}" >&2; exit 1; }; echo > $ORCH_TASK_ID; finish`;
  const repo = createTestRepository({
    config: { lanes: 1 },
    tasks: [createTaskFiles("A-1", { work }), createTaskFiles("B-1", { work })],
  });
  const batch = await repo.run("all");
  expect(batch).toMatchObject({ exitCode: 1, state: "paused", pause: { cause } });
  expect(batch.all).toContain("orch resume");
  expect(batch.getTaskStates()).toEqual({ "A-1": "waiting", "B-1": "waiting" });
  repo.createMarker("fixed");
  expect((await repo.runCommand("resume")).exitCode).toBe(0);
});

test("a missing agent is reported immediately", async () => {
  const missing = await createTestRepository({ config: { agent: "codex" }, tasks: [createTaskFiles("A-1")] }).orch(
    "run",
    "all",
  );
  expect(missing).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("codex, which is not installed") });
  const batch = await createTestRepository({
    config: { agent: { command: ["./no-such-agent"] } },
    tasks: [createTaskFiles("A-1")],
  }).run("all");
  expect(batch).toMatchObject({ state: "paused", pause: { reason: expect.stringContaining("no-such-agent") } });
});

test("notify runs on a failure and at the end, with the text kept out of the command", async () => {
  const work = "echo '$(touch pwned); `touch pwned`' > \"$ORCH_TASK_DIR/.BLOCKED\"";
  const repo = createTestRepository({
    config: { notify: 'echo "$ORCH_EVENT $ORCH_TASK_ID" >> "$TEST_ROOT/heard"' },
    tasks: [createTaskFiles("A-1", { work })],
  });
  await repo.run("all");
  await waitUntil(() => repo.processes().length === 0);
  expect(fs.readFileSync(join(repo.dir, "heard"), "utf8").trim().split(/ *\n/).sort()).toEqual(
    ["blocked A-1", "finished"].map((line) => expect.stringContaining(line)),
  );
  expect(repo.has("pwned")).toBe(false);
});

test.each([
  ["a later run, with the task folders uncommitted", (repo) => repo.run("all")],
  [
    "a resume, after the branch was deleted",
    async (repo) => repo.git("branch", "-D", (await repo.getStatus()).branch) && repo.runCommand("resume"),
  ],
])("aborted work continues in %s", async (_name, continueWork) => {
  const work = "[ -f half ] && { finish; exit; }; echo $N > half; mark half; await never";
  const repo = await startBatch({ commit: false, tasks: [createTaskFiles("A-1", { work })] });
  process.kill(repo.getBatchPid(), "SIGKILL");
  await repo.orch("abort");
  expect((await continueWork(repo)).show("half")).toBe("1");
});

const asks = createTaskFiles("A-1", {
  work: 'echo > try-$N; grep -q Postgres "$ORCH_TASK_DIR/PROMPT.md" && finish || echo which > "$ORCH_TASK_DIR/.BLOCKED"',
});

test("a blocked task can still be answered after a run of other tasks", async () => {
  const repo = createTestRepository({ tasks: [asks, createTaskFiles("B-1")] });
  await repo.run("A-1");
  expect(await repo.run("B-1")).toMatchObject({
    exitCode: 0,
    tasks: [{ state: "done" }, { id: "A-1", state: "blocked", reason: "which" }],
  });
  await repo.orch("send", "A-1", "Postgres");
  expect((await repo.waitForBatchExit()).listFiles()).toEqual(expect.arrayContaining(["try-1", "try-2"]));
});

test("retry in a running batch takes the user's fixed PROMPT.md", async () => {
  const repo = await startBatch({ tasks: [asks, createHalfFinishedTask("B-1")] });
  await repo.waitForStatus((now) => now.getTask("A-1").state === "blocked");
  const prompt = `${getTaskDirectory("A-1")}/PROMPT.md`;
  repo.commit({ [prompt]: repo.read(prompt).replace("The mission", "Postgres is the mission") });
  await repo.orch("retry", "A-1", "--detach");
  repo.createMarker("go");
  expect((await repo.waitForBatchExit()).getTaskStates()).toEqual({ "A-1": "done", "B-1": "done" });
});

test("abort does not wait behind a second run that waits for the merge queue", async () => {
  const repo = await startBatch({
    tasks: [createTaskFiles("A-1")],
    verify: 'touch "$TEST_ROOT/marks/half"; sleep 300',
  });
  repo.write(createTaskFiles("B-1"));
  const second = repo.orch("run", "B-1", "--detach");
  await waitUntil(() =>
    repo
      .git("fsck", "--unreachable")
      .split("\n")
      .some((line) => line.includes(repo.git("hash-object", `${getTaskDirectory("B-1")}/PROMPT.md`))),
  );
  expect((await repo.runCommand("abort", "--hard")).state).toBe("aborted");
  await second;
});

test("a task that is taken over stays blocked during another run, and lands with the user's changes", async () => {
  const repo = createTestRepository({
    verify: "test ! -f bad",
    tasks: [createTaskFiles("A-1", { work: "echo > bad; finish" }), createTaskFiles("B-1")],
  });
  await repo.run("A-1");
  const { dir } = await repo.json("takeover", "A-1");
  expect((await repo.run("all")).getTaskStates()).toEqual({ "A-1": "blocked", "B-1": "done" });
  fs.renameSync(join(dir, "bad"), join(dir, "good"));
  fs.writeFileSync(join(dir, getTaskDirectory("A-1"), ".DONE"), "");
  expect((await repo.runCommand("takeover", "A-1", "--return")).listFiles()).toContain("good");
  expect(repo.countCalls("worker", "A-1")).toBe(3);
});

test("a task that a branch of orch dev has claimed is not run", async () => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1"), createTaskFiles("B-1")] });
  repo.git("branch", "task/A-1-work");
  const batch = await repo.run("all");
  expect(batch.getTaskStates()).toEqual({ "A-1": "blocked", "B-1": "done" });
  expect(batch.getTask("A-1").reason).toContain("task/A-1-work");
});

test("a run from another branch is refused while the batch runs", async () => {
  const repo = await startBatch();
  repo.git("switch", "-qc", "feature");
  expect(await repo.orch("run", "all")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("running here, from main"),
  });
});

test("running one task does not resume the rest of a paused batch", async () => {
  const repo = createTestRepository({
    tasks: [
      createTaskFiles("A-1"),
      createTaskFiles("B-1", { needs: ["A-1"] }),
      createTaskFiles("C-1", { needs: ["A-1"] }),
    ],
  });
  await repo.run("all", "--stop-after-task", "A-1");
  const batch = await repo.run("C-1");
  expect([batch.exitCode, batch.state, batch.getTask("B-1").state]).toEqual([0, "paused", "waiting"]);
});

test("SIGTERM stops the workers, saves their files and leaves the batch to be resumed", async () => {
  const repo = await startBatch();
  process.kill(repo.getBatchPid(), "SIGTERM");
  await waitUntil(() => repo.processes().length === 0);
  expect((await repo.getStatus()).state).toBe("interrupted");
  expect((await repo.runCommand("resume")).show("half")).toBe("half");
});
