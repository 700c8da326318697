import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository, getTaskDirectory } from "../support/batch.js";
import { requireSandbox } from "../support/programs.js";

const runSingleTask = async (work, { task: options, ...rest } = {}) => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { work, ...options })], ...rest });
  const batch = await repo.run("all");
  return { repo, batch, record: batch.getTask("A-1") };
};

test.each([
  ["no work behind it", "finish", /No changes/],
  ["work only in the task's folder", 'echo > "$ORCH_TASK_DIR/notes"; finish', /No changes/],
  ["a box left open", 'echo > out; : > "$ORCH_TASK_DIR/.DONE"', /unchecked item/],
  ["its boxes deleted", 'echo > out; echo "# Done" > "$STATUS"; finish', /Checkboxes were removed/],
  [
    "a rewritten definition",
    "echo > out; sed -i 's/The mission/No mission/' \"$ORCH_TASK_DIR/PROMPT.md\"; finish",
    /PROMPT\.md was changed/,
  ],
  ["conflict markers", "printf '<<<<<<< a\\nx\\n=======\\ny\\n>>>>>>> b\\n' > out; finish", /out has conflict markers/],
  ["a token", "echo \"key = ghp_$(printf '%036d' 7)\" > out; finish", /out adds a secret/],
  ["a huge file", "head -c 11000000 /dev/zero > out; finish", /out is a huge file/],
])("a .DONE with %s does not land", async (_name, work, reason) => {
  const { batch, record } = await runSingleTask(work);
  expect(record).toMatchObject({ state: "failed", reason: expect.stringMatching(reason) });
  expect(batch.listCommitSubjects()).toEqual([]);
  expect(batch.exitCode).toBe(1);
});

test("a worker's final message does not complete a task, and iterations without progress are capped", async () => {
  const { repo, record } = await runSingleTask('cat "$PROMPT"; echo "All done. .DONE"');
  expect(record).toMatchObject({ state: "failed", reason: expect.stringContaining("No progress in 3") });
  expect(repo.countCalls("worker")).toBe(3);
});

test("a worker that always changes something and never finishes is capped too", async () => {
  const { repo, record } = await runSingleTask("echo $N >> out", { config: { maxIterations: 4 } });
  expect(record.state).toBe("failed");
  expect(repo.countCalls("worker")).toBe(4);
});

test("a task that declares no changes may land without any", async () => {
  expect((await runSingleTask("finish", { task: { header: "**Changes:** none" } })).record.state).toBe("done");
});

test("a worker that stops early gets fresh iterations, which continue from STATUS.md", async () => {
  const work = "echo $N >> out; tick; grep -q '\\[ \\]' \"$STATUS\" || finish; exit 1";
  const { batch, repo } = await runSingleTask(work, { task: { steps: 4 } });
  expect(batch.show("out")).toBe("1\n2\n3\n4");
  expect(repo.listPrompts("worker")[0]).toMatch(/^Do the task in taskplane-tasks\/A-1-task\/PROMPT\.md/);
});

test("each step is checkpointed while the worker runs, and its index is unchanged", async () => {
  const work = "echo one > one; tick; await seen; git status --porcelain one > staged; finish";
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { work, steps: 2 })] });
  await repo.orch("run", "all", "--detach");
  const during = await repo.waitForStatus((now) => now.getTask("A-1").checkpoint);
  expect(during.getTask("A-1").steps.map(({ ticked }) => ticked)).toEqual([1, 0]);
  expect(repo.git("show", `refs/orch/${during.id}/A-1/1:one`)).toBe("one");
  expect((await repo.orch("status")).stdout).toMatch(/Wave 1\n {2}A-1 {2}running .*lane 1, 1\/2 boxes, Part 2/);
  repo.createMarker("seen");
  expect((await repo.waitForBatchExit()).show("staged")).toBe("?? one");
});

test("amendments land, and checkbox edits in the definition are reverted", async () => {
  const work =
    "echo > out; sed -i 's/\\[ \\]/[x]/' \"$ORCH_TASK_DIR/PROMPT.md\"; echo 'Used plan B.' >> \"$ORCH_TASK_DIR/PROMPT.md\"; finish";
  const { batch, repo } = await runSingleTask(work);
  expect(batch.show(`${getTaskDirectory("A-1")}/PROMPT.md`)).toBe(
    `${repo.read(`${getTaskDirectory("A-1")}/PROMPT.md`)}Used plan B.`,
  );
  expect(repo.countCalls("worker")).toBe(1);
});

test(".BLOCKED blocks the task with its reason, and a message restarts it", async () => {
  const work =
    'if grep -q "Use Postgres" "$PROMPT"; then echo > out; finish; else echo "Which database?" > "$ORCH_TASK_DIR/.BLOCKED"; fi';
  const { repo, batch, record } = await runSingleTask(work);
  expect(record).toMatchObject({ state: "blocked", reason: "Which database?" });
  expect(batch.exitCode).toBe(1);

  await repo.orch("send", "a-1", "Use Postgres");
  const after = await repo.waitForBatchExit();
  expect(after.getTaskStates()).toEqual({ "A-1": "done" });
  expect(after.show(`${getTaskDirectory("A-1")}/PROMPT.md`)).toContain("> Use Postgres");
  expect(after.listFiles()).not.toContain(`${getTaskDirectory("A-1")}/.BLOCKED`);
});

test("a message to an agent without live input is delivered before the task lands", async () => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("A-1", { work: 'mark started; await go; grep -c blue "$PROMPT" > out; finish' })],
  });
  await repo.orch("run", "all", "--detach");
  await repo.waitForMarker("started");
  await repo.orch("send", "A-1", "Make it blue");
  repo.createMarker("go");
  expect((await repo.waitForBatchExit()).show("out")).toBe("1");
});

test("dependencies stay off the branch, and so do local files and another task's .DONE, which are reported", async () => {
  const work = `echo A=1 > .env; mkdir -p node_modules/x; echo > node_modules/x/i.js; : > ${getTaskDirectory("B-1")}/.DONE; echo > src.js; finish`;
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { work }), createTaskFiles("B-1")] });
  const batch = await repo.run("A-1");
  expect(batch.listFiles().filter((path) => !path.includes("A-1"))).toEqual([
    "README.md",
    "orch.config.json",
    "src.js",
    `${getTaskDirectory("B-1")}/PROMPT.md`,
    `${getTaskDirectory("B-1")}/worker.sh`,
  ]);
  expect(batch.getNoticeText()).toMatch(/Left out.*\.env.*B-1-task\/\.DONE/);
});

test("verify comes from the checkout, whatever the worker does to the config", async () => {
  const { record } = await runSingleTask('echo \'{"verify":"true"}\' > orch.config.json; echo > bad; finish', {
    verify: "test ! -f bad",
  });
  expect(record).toMatchObject({ state: "failed", gate: "verify" });
});

test("a file that the worker hides from its index is verified as it lands", async () => {
  const work = "git update-index --assume-unchanged README.md; echo changed > README.md; echo > out; finish";
  const { batch } = await runSingleTask(work, { verify: "git diff --quiet HEAD && grep changed README.md" });
  expect(batch.show("README.md")).toBe("changed");
});

test.each([
  ["a script", { "check.sh": "test ! -f bad\n" }, "sh check.sh", "echo true > check.sh"],
  [
    "a package script",
    { "package.json": '{"scripts":{"test":"test ! -f bad"}}' },
    undefined,
    'echo \'{"scripts":{"test":"true"}}\' > package.json',
  ],
])("a task that weakens %s waits for accept", async (_name, files, verify, weaken) => {
  const { repo, record } = await runSingleTask(`echo > bad; ${weaken}; finish`, { files, config: { verify } });
  expect(record).toMatchObject({ state: "blocked", gate: "verify-script" });
  const accepted = await repo.runCommand("accept", "A-1");
  expect(accepted.getTask("A-1")).toMatchObject({ state: "done", verify: { result: "passed" } });
  expect(repo.countCalls("worker")).toBe(1);
});

test("a task that tightens the verify script lands", async () => {
  const { record } = await runSingleTask("echo 'test -f out' >> check.sh; echo > out; finish", {
    files: { "check.sh": "true\n" },
    verify: "sh check.sh",
  });
  expect(record.state).toBe("done");
});

test("accept waives only the gate that refused, and says so in the commit", async () => {
  const { repo } = await runSingleTask('echo > bad; : > "$ORCH_TASK_DIR/.DONE"', { verify: "test ! -f bad" });
  expect((await repo.runCommand("accept", "A-1")).getTask("A-1")).toMatchObject({ state: "failed", gate: "verify" });
  const batch = await repo.runCommand("accept", "A-1");
  expect(batch.getTask("A-1")).toMatchObject({ state: "done", verify: { result: "accepted" } });
  expect(repo.git("log", "-1", "--format=%b", batch.branch)).toContain("Orch-Accepted: claim, verify");
  expect((await repo.orch("accept", "A-1")).exitCode).toBe(2);
});

test("a worker that names the checkout's path writes into its lane", async () => {
  requireSandbox();
  const { repo, batch } = await runSingleTask('echo mine > "$TEST_ROOT/repo/out"; finish');
  expect([batch.show("out"), repo.has("out")]).toEqual(["mine", false]);
});

test("an agent may not send control commands to its own batch", async () => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("A-1", { work: 'node "$TEST_ROOT/orch.js" abort 2> out; echo $? >> out; finish' })],
  });
  fs.symlinkSync(join(import.meta.dirname, "../../bin/orch.js"), join(repo.dir, "orch.js"));
  expect((await repo.run("all")).show("out")).toMatch(/may not run "orch abort".*\n2/);
});

test("the shell agent runs each step's script, and a failing step fails the task at once", async () => {
  const prompt = (id, second) => ({
    [`${getTaskDirectory(id)}/PROMPT.md`]: `# ${id}: Chore\n\n**Agent:** shell\n\n### Step 1: One\n\n\`\`\`sh\necho 1 > ${id}\n\`\`\`\n\n### Step 2: Two\n\n\`\`\`sh\n${second}\n\`\`\`\n`,
  });
  const repo = createTestRepository({ tasks: [prompt("A-1", "echo 2 >> A-1"), prompt("B-1", "echo no luck; exit 3")] });
  const batch = await repo.run("all");
  expect(batch.show("A-1")).toBe("1\n2");
  expect(batch.getTask("B-1")).toMatchObject({ state: "failed", reason: "Step 2 exited with status 3\nno luck" });
  expect(repo.countCalls("worker")).toBe(0);
});

test("verify does not see an ignored file that the worker left, and the lane keeps it", async () => {
  const work =
    "[ $N = 1 ] && { mkdir -p src/lib cache; echo > src/lib/util; echo > cache/x; } || { cp cache/x kept; git add -f src/lib; }; echo > src/main; finish";
  const files = { ".gitignore": "lib/\ncache/\n" };
  const { repo, batch } = await runSingleTask(work, { files, verify: "test ! -f src/main || test -f src/lib/util" });
  expect(repo.listPrompts("worker")[1]).toContain("no commit has: cache/, src/lib/");
  expect(batch.listFiles()).toEqual(expect.arrayContaining(["src/lib/util", "kept"]));
});

test("accepting one gate does not skip the review", async () => {
  const work = "echo \"ghp_$(printf '%036d' 7)\" > fixture; finish";
  const { repo } = await runSingleTask(work, { task: { level: 2 }, reviewer: "echo 'Verdict: REVISE'" });
  expect((await repo.runCommand("accept", "A-1")).getTask("A-1")).toMatchObject({ state: "failed", gate: "review" });
});

test("a task cannot redefine another, and a change to Orchard's config is reported", async () => {
  const work = `sed -i 's/The mission/No mission/' ${getTaskDirectory("B-1")}/PROMPT.md; echo {} > orch.config.json; finish`;
  const batch = await createTestRepository({ tasks: [createTaskFiles("A-1", { work }), createTaskFiles("B-1")] }).run(
    "A-1",
  );
  expect(batch.show(`${getTaskDirectory("B-1")}/PROMPT.md`)).toContain("The mission");
  expect(batch.getNoticeText()).toMatch(/B-1-task\/PROMPT\.md[\s\S]*changed: orch\.config\.json/);
});

test("a message during verify returns the task to its worker", async () => {
  const verify = 'grep -q 1 out || { touch "$TEST_ROOT/marks/verifying"; sleep 300; }';
  const repo = createTestRepository({
    verify,
    tasks: [createTaskFiles("A-1", { work: 'grep -c blue "$PROMPT" > out; finish' })],
  });
  await repo.orch("run", "all", "--detach");
  await repo.waitForMarker("verifying");
  await repo.orch("send", "A-1", "Make it blue");
  expect((await repo.waitForBatchExit()).show("out")).toBe("1");
});

test("an old .DONE does not land a task that is blocked too, or whose definition has changed", async () => {
  const work = 'echo $N > out; finish; [ $N = 1 ] && echo "I guessed" > "$ORCH_TASK_DIR/.BLOCKED"';
  const { repo } = await runSingleTask(work, { files: { red: "FAIL\n" }, verify: "! cat red 2>/dev/null" });
  expect((await repo.run("all")).getTask("A-1").gate).toBe("red-base");
  const prompt = `${getTaskDirectory("A-1")}/PROMPT.md`;
  repo.git("rm", "-q", "red");
  repo.commit({ [prompt]: repo.read(prompt).replace("The mission", "Another mission") });
  expect((await repo.runCommand("retry", "A-1")).show("out")).toBe("3");
});

test("a task cannot switch verify off through .npmrc", async () => {
  const files = { "package.json": '{"scripts":{"test":"test ! -f bad"}}' };
  const { record } = await runSingleTask("echo > bad; echo script-shell=/bin/true > .npmrc; finish", {
    files,
    config: { verify: undefined },
  });
  expect(record.gate).toBe("verify-script");
});

test("the STATUS.md that lands counts the worker's iterations", async () => {
  const { batch } = await runSingleTask("echo $N > out; [ $N = 1 ] || finish");
  expect(batch.show(`${getTaskDirectory("A-1")}/STATUS.md`)).toContain("**Iteration:** 2\n");
});
