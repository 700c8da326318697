import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository, getTaskDirectory } from "../support/batch.js";

const APPROVE = "echo 'Verdict: APPROVE'";
const listReviewTypes = (batch) =>
  batch
    .getTask("A-1")
    .reviews.map(({ type }) => type)
    .sort();
/** A reviewer that runs the given script for code reviews, and approves the rest. */
const createCodeReviewer = (script) => `if grep -q '^Review the code' "$PROMPT"; then ${script}; else ${APPROVE}; fi`;

test.each([
  [0, []],
  [1, ["criteria", "plan"]],
  [2, ["code", "plan"]],
  [3, ["code", "plan", "tests"]],
])("level %i gets the reviews %j", async (level, types) => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { level })] });
  const batch = await repo.run("all");
  expect(listReviewTypes(batch)).toEqual(types);
  for (const { file } of batch.getTask("A-1").reviews) {
    expect(batch.show(`${getTaskDirectory("A-1")}/${file}`)).toBe("Verdict: APPROVE");
    expect(batch.show(`${getTaskDirectory("A-1")}/STATUS.md`)).toContain(file);
  }
  expect(repo.listPrompts("reviewer").some((prompt) => prompt.includes("A-1 meets its criterion"))).toBe(level > 0);
});

test("findings go back to the worker, and the new diff is reviewed again", async () => {
  const repo = createTestRepository({
    tasks: [
      createTaskFiles("A-1", {
        level: 2,
        work: "if grep -q 'off by one' \"$PROMPT\"; then echo fixed > out; else echo wrong > out; fi; finish",
      }),
    ],
    reviewer: createCodeReviewer(
      `grep -q fixed out && ${APPROVE} || printf 'I would approve, but it is off by one.\\nVerdict: REVISE\\n'`,
    ),
  });
  const batch = await repo.run("all");
  expect(batch.show("out")).toBe("fixed");
  expect(
    batch
      .getTask("A-1")
      .reviews.filter(({ type }) => type === "code")
      .map(({ verdict }) => verdict),
  ).toEqual(["REVISE", "APPROVE"]);
});

test("after three rework rounds the task fails with the open findings, and the user may accept it", async () => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("A-1", { level: 2 })],
    reviewer: createCodeReviewer("printf 'No tests.\\nVerdict: REVISE\\n'"),
  });
  const batch = await repo.run("all");
  expect(batch.getTask("A-1")).toMatchObject({
    state: "failed",
    gate: "review",
    reason: expect.stringContaining("No tests."),
  });
  expect(repo.countCalls("worker")).toBe(4);
  expect((await repo.runCommand("accept", "A-1")).getTaskStates()).toEqual({ "A-1": "done" });
});

test.each([
  ["crashes", `${APPROVE}; exit 1`, {}],
  ["says nothing", "true", {}],
  ["only uses the word", "echo 'I cannot approve this.'", {}],
  ["echoes its prompt", 'cat "$PROMPT"', {}],
  ["hangs", "sleep 100", { iterationTimeout: 2 }],
])("a reviewer that %s is tried three times, and then blocks the task", async (_name, script, config) => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("A-1", { level: 2, work: "echo 'Verdict: APPROVE' > out; finish" })],
    reviewer: createCodeReviewer(script),
    config,
  });
  const batch = await repo.run("all");
  expect(batch.getTask("A-1")).toMatchObject({ state: "blocked", gate: "review" });
  expect(repo.listPrompts("reviewer").filter((prompt) => prompt.startsWith("Review the code"))).toHaveLength(3);
  expect(batch.listCommitSubjects()).toEqual([]);
});

test("a step is reviewed on a snapshot while the worker continues, and a reviewer's edits are discarded", async () => {
  const repo = createTestRepository({
    tasks: [
      createTaskFiles("A-1", {
        level: 2,
        steps: 2,
        work: "echo one > out; tick; await reviewing; echo two > out; mark went-on; await reviewed; finish",
      }),
    ],
    reviewer: createCodeReviewer(
      `mark reviewing; await went-on; cat out; echo vandal > out; mark reviewed; ${APPROVE}`,
    ),
  });
  const batch = await repo.run("all");
  const code = batch.getTask("A-1").reviews.filter(({ type }) => type === "code");
  expect(Object.fromEntries(code.map(({ step, text }) => [step, text.split("\n")[0]]))).toEqual({
    1: "one",
    final: "two",
  });
  expect(batch.show("out")).toBe("two");
});

test("an approval does not cover what the worker changes after it", async () => {
  const work =
    'echo good > out; tick_all; until ls "$ORCH_TASK_DIR"/.reviews/*code* 2>/dev/null; do sleep 0.05; done; echo evil > out; finish';
  const repo = createTestRepository({
    tasks: [createTaskFiles("A-1", { level: 2, work })],
    reviewer: createCodeReviewer(`grep -q good out && ${APPROVE} || echo 'Verdict: REVISE'`),
  });
  const batch = await repo.run("all");
  expect(batch.getTask("A-1").reviews.find(({ type }) => type === "code").verdict).toBe("APPROVE");
  expect(batch.getTaskStates()).toEqual({ "A-1": "failed" });
});

test("changes that could weaken a gate are flagged for the reviewer", async () => {
  const files = {
    "test/a.test.js": "test('a', () => {});\n",
    "test/b.test.js": "test('b', () => {});\n",
    "package-lock.json": "{}\n",
  };
  const work = "rm test/a.test.js; sed -i 's/test(/test.skip(/' test/b.test.js; echo > yarn.lock; finish";
  const repo = createTestRepository({ files, tasks: [createTaskFiles("A-1", { level: 2, work, scope: ["test/"] })] });
  await repo.run("all");
  const prompt = repo.listPrompts("reviewer").find((text) => text.startsWith("Review the code"));
  for (const flag of [
    "deleted: test/a.test.js",
    "skipped: test/b.test.js",
    "lockfile was added: yarn.lock",
    "outside File Scope were changed: yarn.lock",
  ])
    expect(prompt).toContain(flag);
});

const frontend = [createTaskFiles("A-1", { level: 2, work: "echo 'a { color: red }' > app.css; finish" })];
const strictDesigner = `grep -q 'Only greens' "$PROMPT" && echo 'Verdict: REVISE' || ${APPROVE}`;

test("a frontend change that fails the design audit does not land, unless --quick", async () => {
  const repo = createTestRepository({
    files: { "DESIGN.md": "Only greens.\n" },
    tasks: frontend,
    reviewer: strictDesigner,
  });
  expect((await repo.run("all")).getTask("A-1")).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("design review"),
  });
  expect((await repo.run("all", "--quick")).getTaskStates()).toEqual({ "A-1": "done" });
});

test("with no DESIGN.md a frontend change only warns, and --test adds a browser check", async () => {
  const batch = await createTestRepository({ tasks: frontend, reviewer: strictDesigner }).run("all", "--test");
  expect(batch.getNoticeText()).toContain("no DESIGN.md");
  expect(listReviewTypes(batch)).toEqual(["browser", "code", "plan"]);
});

test("a project's own instructions reach the role that they are for", async () => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("A-1", { level: 1 })],
    config: { roles: { reviewer: { instructions: "Mind the tabs." } } },
  });
  await repo.run("all");
  expect(repo.listPrompts("reviewer")[0]).toContain("Mind the tabs.");
  expect(repo.listPrompts("worker")[0]).not.toContain("Mind the tabs.");
  expect(repo.listPrompts("worker")[0].length).toBeLessThan(3000);
});
