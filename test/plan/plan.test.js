import { expect, test } from "vitest";
import { estimateDuration, learnEstimates } from "../../src/plan/estimate.ts";
import { createPlan, listBlockingProblems } from "../../src/plan/plan.ts";
import { createTestTask } from "../support/tasks.js";

const planTasks = (tasks, targets = ["all"], overrides = {}) =>
  createPlan(tasks, { targets, lanes: 4, root: "/repo", cwd: "/repo", ...overrides });
const getIds = ({ tasks }) => tasks.map(({ id }) => id);
const getMessages = ({ problems }) => problems.map(({ message }) => message);
const DONE = { state: "done" };

test("the estimate has no wave barriers, and the critical path goes by size", () => {
  const tasks = [
    createTestTask("A-1", [], { size: "S" }),
    createTestTask("A-2", [], { size: "L" }),
    createTestTask("A-3", ["A-1"]),
  ];
  expect(planTasks(tasks)).toMatchObject({
    waves: [["A-1", "A-2"], ["A-3"]],
    criticalPath: ["A-2"],
    estimate: estimateDuration({ size: "L" }),
    problems: [],
  });
});

const AREAS = [
  createTestTask("A-1"),
  createTestTask("A-2"),
  createTestTask("B-1", [], { area: "billing", dir: "work/pay/B-1-fees" }),
];

test.each([
  [["a-2"], "/repo", ["A-2"]],
  [["A-1,B-1"], "/repo", ["A-1", "B-1"]],
  [["Billing", "A-1"], "/repo", ["A-1", "B-1"]],
  [["billing/B-1"], "/repo", ["B-1"]],
  [["tasks/A-1-work/PROMPT.md"], "/repo/src", ["A-1"]],
  [["@tasks/A-1-work/prompt.md"], "/repo", ["A-1"]],
  [[".\\tasks\\A-2-work\\"], "/repo", ["A-2"]],
  [["/repo/work/"], "/repo", ["B-1"]],
  [["../A-2-work"], "/repo/tasks/A-1-work", ["A-2"]],
  [["."], "/repo/tasks", ["A-1", "A-2"]],
  [["B-1-fees"], "/repo", ["B-1"]],
  [[], "/repo", ["A-1", "A-2", "B-1"]],
])("the targets %j from %s select %j", (targets, cwd, expected) => {
  expect(getIds(planTasks(AREAS, targets, { cwd }))).toEqual(expected);
});

test.each(["", "tasks/A", "../elsewhere"])("the target %j is an error", (target) => {
  expect(getMessages(planTasks(AREAS, [target]))).toEqual([`"${target}" names no task.`]);
});

test("a task that needs an unfinished one outside the target is held while the rest run", () => {
  const tasks = [
    createTestTask("A-0", [], DONE),
    createTestTask("A-1", ["A-0"]),
    createTestTask("A-2", ["A-1"]),
    createTestTask("A-3", ["A-2"]),
    createTestTask("B-1", ["A-0"]),
  ];
  const targets = ["A-2", "A-3", "B-1"];
  expect(planTasks(tasks, targets)).toMatchObject({
    waves: [["B-1"]],
    held: [
      { id: "A-2", needs: ["A-1"], reason: "needs A-1, which is not in the target" },
      { id: "A-3", needs: ["A-2"] },
    ],
    problems: [],
  });
  expect(planTasks(tasks, targets, { withDeps: true }).waves).toEqual([["A-1", "B-1"], ["A-2"], ["A-3"]]);
});

test("a blocked or archived task holds what needs it, but not what only comes after it", () => {
  const result = planTasks([
    createTestTask("A-1", [], { state: "blocked", reason: "No key" }),
    createTestTask("A-2", [], { state: "skipped", archived: true }),
    createTestTask("B-1", ["A-1"]),
    createTestTask("B-2", ["A-2"]),
    createTestTask("B-3", ["A-1?"]),
  ]);
  expect(getIds(result)).toEqual(["B-3"]);
  expect(result.held.map(({ id, reason }) => `${id} ${reason}`)).toEqual([
    "A-1 is blocked: No key",
    "B-1 needs A-1, which is blocked",
    "B-2 needs A-2, which is archived but not done",
  ]);
});

test("soft order passes through a task that is left out, and a soft cycle is no error", () => {
  expect(
    planTasks([createTestTask("A-1"), createTestTask("A-2", ["A-1?"], DONE), createTestTask("A-3", ["A-2?"])]).waves,
  ).toEqual([["A-1"], ["A-3"]]);
  expect(planTasks([createTestTask("A-1", ["A-2?"]), createTestTask("A-2", ["A-1"])])).toMatchObject({
    waves: [["A-1"], ["A-2"]],
    problems: [],
  });
});

const INVALID_TASKS = [
  createTestTask("A-001", ["A-002"]),
  createTestTask("A-002", ["A-003"]),
  createTestTask("A-003", ["A-001"]),
  createTestTask("B-001", ["A-1"]),
  createTestTask("C-001"),
  createTestTask("C-001", [], { dir: "other/C-001" }),
  createTestTask("D-001"),
];

test("cycles, unknown IDs and duplicates are reported together, with file and line", () => {
  expect(planTasks(INVALID_TASKS).problems).toMatchObject([
    { file: "other/C-001/PROMPT.md", message: expect.stringContaining("tasks/C-001-work/PROMPT.md:1") },
    { file: "tasks/B-001-work/PROMPT.md", line: 5, remedy: expect.stringContaining("Did you mean A-001?") },
    { file: "tasks/A-001-work/PROMPT.md", line: 5, message: "Dependency cycle: A-001 → A-002 → A-003 → A-001." },
  ]);
  expect(getMessages(planTasks([createTestTask("A-1", ["A-1"])]))).toEqual(["Dependency cycle: A-1 → A-1."]);
});

test("a graph error is reported only if it affects an unfinished task", () => {
  expect(getMessages(planTasks(INVALID_TASKS, ["D-001"]))).toEqual([]);
  expect(getMessages(planTasks(INVALID_TASKS.map((each) => ({ ...each, ...DONE }))))).toEqual([]);
  const loaded = [{ task: "A-001" }, { task: "D-001" }, {}].map((problem) => ({ ...problem, severity: "error" }));
  expect(listBlockingProblems(planTasks(INVALID_TASKS, ["D-001"]), loaded)).toEqual(loaded.slice(1));
});

test("a chain of 10,000 tasks is planned, and so is the cycle that closes it", () => {
  const chain = Array.from({ length: 10_000 }, (_, i) => createTestTask(`A-${i}`, [`A-${i + 1}`]));
  expect(planTasks([...chain, createTestTask("A-10000")], ["A-0"], { withDeps: true }).criticalPath).toHaveLength(
    10_001,
  );
  expect(getMessages(planTasks([...chain, createTestTask("A-10000", ["A-0"])]))).toEqual([
    expect.stringContaining("more) → A-9997"),
  ]);
});

test("estimates are learned by size, and a size with few tasks borrows from the others", () => {
  const landed = (size, ...times) => times.map((milliseconds) => ({ size, milliseconds }));
  expect(learnEstimates([])).toEqual({});
  expect(learnEstimates([...landed("S", 100, 200, 300), ...landed("M", 100, 100, 100)])).toEqual({
    S: 200,
    M: 100,
    L: 400,
  });
});
