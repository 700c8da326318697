import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository, getTaskDirectory } from "../support/batch.js";

test("a task lands as one verified commit, and the checkout is untouched until integrate", async () => {
  const repo = createTestRepository({ verify: "test -f A-1.txt", tasks: [createTaskFiles("A-1", { steps: 2 })] });
  const before = repo.snapshotCheckout();
  const batch = await repo.run("all");

  expect(batch).toMatchObject({ exitCode: 0, state: "finished" });
  expect(batch.listCommitSubjects()).toEqual(["task(A-1): Work of A-1"]);
  expect(batch.all).toContain(`✓ A-1  Work of A-1  ${batch.getTask("A-1").commit.slice(0, 7)}  verify passed`);
  expect(batch.show(`${getTaskDirectory("A-1")}/.DONE`)).toMatch(/^Completed: \S+Z\nTask: A-1$/);
  expect(repo.snapshotCheckout()).toEqual(before);

  expect((await repo.orch("integrate")).exitCode).toBe(0);
  expect(repo.read("A-1.txt")).toBe("A-1\n");
  expect(repo.read(`${getTaskDirectory("A-1")}/STATUS.md`)).toMatch(
    /✅ Complete[\s\S]*\[x\] Do part 1[\s\S]*\[x\] Do part 2/,
  );
  expect(repo.git("status", "--porcelain")).toBe("");
});

test("of two tasks that pass alone and fail together, one lands", async () => {
  const both = (own, other) => `mark ${own}; await ${other}; echo x > ${own}; finish`;
  const repo = createTestRepository({
    verify: "! { [ -f a ] && [ -f b ] && echo a and b clash; }",
    tasks: [createTaskFiles("A-1", { work: both("a", "b") }), createTaskFiles("B-1", { work: both("b", "a") })],
  });
  const batch = await repo.run("all");

  expect(Object.values(batch.getTaskStates()).sort()).toEqual(["done", "failed"]);
  expect(batch.exitCode).toBe(1);
  expect(batch.listFiles().filter((name) => name.length === 1)).toHaveLength(1);
  const loser = batch.tasks.find(({ state }) => state === "failed");
  expect(repo.countCalls("worker", loser.id)).toBe(3);
  expect(repo.listPrompts("worker", loser.id)[1]).toContain("a and b clash");
});

test("a verify failure returns the task to the worker, which fixes it", async () => {
  const work = "if [ $N -lt 3 ]; then echo bad > out; else echo good > out; fi; finish";
  const repo = createTestRepository({ verify: "! grep -s bad out", tasks: [createTaskFiles("A-1", { work })] });
  const batch = await repo.run("all");
  expect(batch.getTaskStates()).toEqual({ "A-1": "done" });
  expect(batch.show("out")).toBe("good");
  expect(batch.listCommitSubjects()).toHaveLength(1);
});

test("a clean merge calls no model, and verifications overlap", async () => {
  const verify =
    'for f in *-1.txt; do touch "$TEST_ROOT/marks/$f"; done; until [ $(ls "$TEST_ROOT/marks" | wc -l) = 3 ]; do sleep 0.05; done';
  const repo = createTestRepository({ verify, tasks: ["A-1", "B-1", "C-1"].map((id) => createTaskFiles(id)) });
  const batch = await repo.run("all");
  expect(batch.exitCode).toBe(0);
  expect(batch.listCommitSubjects()).toHaveLength(3);
  expect(repo.countCalls("merger") + repo.countCalls("reviewer")).toBe(0);
});

test("when a task in the merge queue fails, those behind it are restacked and land without it", async () => {
  const verify = `if [ -f bad ]; then touch "$TEST_ROOT/marks/red"; [ -f B-1.txt ] && touch "$TEST_ROOT/marks/stacked";
    until [ -e "$TEST_ROOT/marks/stacked" ]; do sleep 0.05; done; exit 1; fi`;
  const repo = createTestRepository({
    verify,
    tasks: [
      createTaskFiles("A-1", { work: "echo > bad; finish" }),
      createTaskFiles("B-1", { work: "await red; echo > B-1.txt; finish" }),
    ],
  });
  const batch = await repo.run("all");
  expect(batch.getTaskStates()).toEqual({ "A-1": "failed", "B-1": "done" });
  expect(batch.listFiles()).not.toContain("bad");
  expect(repo.countCalls("worker", "B-1")).toBe(1);
});

test("a short task's dependent starts while a long task of the same wave still runs", async () => {
  const repo = createTestRepository({
    tasks: [
      createTaskFiles("LONG-1", { work: "await started; echo > long; finish" }),
      createTaskFiles("SHORT-1"),
      createTaskFiles("NEXT-1", { needs: ["SHORT-1"], work: "mark started; cp SHORT-1.txt next; finish" }),
    ],
  });
  const batch = await repo.run("all");
  expect(batch.exitCode).toBe(0);
  expect(batch.show("next")).toBe("SHORT-1");
});

test("a failed task blocks only its dependents", async () => {
  const repo = createTestRepository({
    tasks: [
      createTaskFiles("A-1", { work: "exit 1" }),
      createTaskFiles("B-1", { needs: ["A-1"] }),
      createTaskFiles("C-1"),
    ],
  });
  const batch = await repo.run("all");
  expect(batch.getTaskStates()).toEqual({ "A-1": "failed", "B-1": "waiting", "C-1": "done" });
  expect(batch.getTask("B-1").reason).toContain("A-1 (failed)");
  expect(batch).toMatchObject({ exitCode: 1, state: "finished" });
});

test("a task with a dependency outside the target waits and reports it, and --with-deps adds the dependency", async () => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("A-1"), createTaskFiles("B-1", { needs: ["A-1"] }), createTaskFiles("C-1")],
  });
  const held = await repo.run("B-1", "C-1");
  expect(held.getTaskStates()).toEqual({ "B-1": "waiting", "C-1": "done" });
  expect(held.all).toMatch(/B-1 {2}Waits for A-1/);

  const next = await repo.run("B-1", "--with-deps");
  expect(next.getTaskStates()).toEqual({ "A-1": "done", "B-1": "done", "C-1": "done" });
  expect(next.branch).toBe(held.branch);
  expect(repo.countCalls("worker", "C-1")).toBe(1);
});

test("tasks that share an Exclusive name never run together", async () => {
  const work = 'mkdir "$TEST_ROOT/db" || mark clash; sleep 0.3; rmdir "$TEST_ROOT/db"; echo > $ORCH_TASK_ID; finish';
  const repo = createTestRepository({
    tasks: ["A-1", "B-1", "C-1"].map((id) => createTaskFiles(id, { work, header: "**Exclusive:** db" })),
  });
  expect((await repo.run("all")).exitCode).toBe(0);
  expect(repo.hasMarker("clash")).toBe(false);
});

const editsSameLine = (id, other) =>
  createTaskFiles(id, {
    work: `mark ${id}; await ${other}; if [ $N = 1 ]; then echo ${id} > shared; else sed -i '/^[<=>]/d' shared; fi; finish`,
  });
const conflicting = { files: { shared: "start\n" }, tasks: [editsSameLine("A-1", "B-1"), editsSameLine("B-1", "A-1")] };

test("the merge agent gets both intents, and only its edits to the conflicted files land", async () => {
  const repo = createTestRepository({ ...conflicting, merger: "sed -i '/^[<=>]/d' shared; echo > extra" });
  const batch = await repo.run("all");
  expect(batch.exitCode).toBe(0);
  expect(batch.show("shared").split("\n").sort()).toEqual(["A-1", "B-1"]);
  expect(batch.listFiles()).not.toContain("extra");
  const [prompt, ...others] = repo.listPrompts("merger");
  expect(others).toEqual([]);
  expect(prompt).toContain("The mission of A-1.");
  expect(prompt).toContain("The mission of B-1.");
});

test("a resolution with conflict markers is rejected, and the worker gets both sides", async () => {
  const repo = createTestRepository({ ...conflicting, merger: "git add -A; echo resolved" });
  const batch = await repo.run("all");
  expect(batch.exitCode).toBe(0);
  expect(batch.show("shared").split("\n").sort()).toEqual(["A-1", "B-1"]);
  expect(repo.listPrompts("worker").filter((prompt) => prompt.includes("conflict markers in shared"))).toHaveLength(1);
});

test("a resolution that fails verify does not land", async () => {
  const repo = createTestRepository({ ...conflicting, merger: "echo broken > shared", verify: "! grep broken shared" });
  const batch = await repo.run("all");
  expect(Object.values(batch.getTaskStates()).sort()).toEqual(["done", "failed"]);
  expect(batch.show("shared")).toMatch(/^[AB]-1$/);
});

test("a conflict in a lockfile is resolved by the package manager, with no model", async () => {
  const manifest = (dependencies) => `${JSON.stringify({ name: "p", version: "1.0.0", dependencies }, null, 2)}\n`;
  const local = (name) => ({ [`libs/${name}/package.json`]: JSON.stringify({ name, version: "1.0.0" }) });
  const install = "npm install --offline --package-lock-only --no-audit >/dev/null";
  const adds = (id, other, name, flag) =>
    createTaskFiles(id, { work: `mark ${id}; await ${other}; ${install} ${flag} ./libs/${name}; finish` });
  const repo = createTestRepository({
    files: {
      "package.json": manifest({ m: "file:libs/m" }).replace(
        '"name"',
        '"devDependencies": {\n    "n": "file:libs/n"\n  },\n  "name"',
      ),
      ...local("a"),
      ...local("b"),
      ...local("m"),
      ...local("n"),
    },
    env: { npm_config_offline: "true", npm_config_update_notifier: "false" },
    config: { setup: false },
    tasks: [adds("A-1", "B-1", "a", "--save-prod"), adds("B-1", "A-1", "b", "--save-dev")],
  });
  const batch = await repo.run("all");
  expect(batch.exitCode).toBe(0);
  expect(batch.tasks.flatMap(({ merges }) => merges)).toEqual([
    { files: ["package-lock.json"], by: "lockfile", resolved: true },
  ]);
  expect(Object.keys(JSON.parse(batch.show("package-lock.json")).packages)).toEqual(
    expect.arrayContaining(["node_modules/a", "node_modules/b"]),
  );
  expect(repo.countCalls("merger")).toBe(0);
});

test("a flaky verify is run again and reported", async () => {
  const repo = createTestRepository({
    verify: '! mkdir "$TEST_ROOT/once" 2>/dev/null',
    tasks: [createTaskFiles("A-1")],
  });
  const batch = await repo.run("all");
  expect(batch.getTask("A-1")).toMatchObject({ state: "done", verify: { result: "flaky" } });
  expect(batch.all).toContain("flaky");
  expect(repo.countCalls("worker")).toBe(1);
});

test("a failing base is reported, no task is charged, and a fix lets the saved work land", async () => {
  const repo = createTestRepository({
    files: { broken: "FAIL: old test\n" },
    verify: "! cat broken 2>/dev/null",
    tasks: [createTaskFiles("A-1")],
  });
  const batch = await repo.run("all");
  expect(batch.getTask("A-1")).toMatchObject({ state: "blocked", gate: "red-base", reworks: {} });
  expect(batch.getTask("A-1").reason).toMatch(/already fails on the base[\s\S]*FAIL: old test/);

  repo.git("rm", "-q", "broken");
  repo.commit();
  expect((await repo.runCommand("retry", "A-1")).getTaskStates()).toEqual({ "A-1": "done" });
  expect(repo.countCalls("worker")).toBe(1);
});

test("a task that fixes a failing base unblocks the tasks that it blocked", async () => {
  const repo = createTestRepository({
    files: { broken: "FAIL\n" },
    verify: "! cat broken 2>/dev/null",
    tasks: [createTaskFiles("A-1"), createTaskFiles("FIX-1", { work: "await go; rm broken; finish" })],
  });
  await repo.orch("run", "all", "--detach");
  await repo.waitForStatus((now) => now.getTask("A-1").state === "blocked");
  repo.createMarker("go");
  expect((await repo.waitForBatchExit()).getTaskStates()).toEqual({ "A-1": "done", "FIX-1": "done" });
});

test.each([
  ["--verify-timeout", "while :; do echo on; sleep 0.1; done"],
  ["--verify-idle-timeout", "sleep 100"],
])("%s ends a verify that hangs", async (option, hang) => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("A-1", { work: "[ $N = 1 ] && echo > hangs || rm hangs; echo > out; finish" })],
  });
  const batch = await repo.run("all", "--verify-cmd", `if [ -f hangs ]; then ${hang}; fi`, option, "2");
  expect(batch.getTaskStates()).toEqual({ "A-1": "done" });
  expect(repo.listPrompts("worker")[1]).toContain(option);
});

test("with no verify command, the run says that nothing verifies", async () => {
  const batch = await createTestRepository({ verify: false, tasks: [createTaskFiles("A-1")] }).run("all");
  expect(batch.all).toContain("Nothing verifies");
  expect(batch.getTask("A-1").verify.result).toBe("none");
});

test("errors in the graph and the config are reported together, and nothing starts", async () => {
  const repo = createTestRepository({
    config: { lanes: "many" },
    tasks: [
      createTaskFiles("A-1", { needs: ["B-1"] }),
      createTaskFiles("B-1", { needs: ["A-1"] }),
      createTaskFiles("C-1", { needs: ["C-9"] }),
    ],
  });
  const { exitCode, stdout, stderr } = await repo.orch("run", "all", "--json");
  expect(exitCode).toBe(2);
  expect(JSON.parse(stdout).problems).toHaveLength(3);
  expect(stderr).toMatch(/orch\.config\.json:1 {2}"lanes" is wrong/);
  expect(stderr).toMatch(/PROMPT\.md:\d+ .*C-9/);
  expect(repo.git("for-each-ref", "refs/heads/orch", "refs/orch")).toBe("");
});

test("a merge agent that drops one side does not get that task landed as done", async () => {
  const repo = createTestRepository({ ...conflicting, merger: "git checkout HEAD -- shared" });
  const { tasks } = await repo.run("all");
  expect(tasks.map(({ state }) => state).sort()).toEqual(["done", "failed"]);
});
