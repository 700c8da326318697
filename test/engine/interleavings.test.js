// Property tests of the engine's concurrency. For a longer search: PROPERTY_RUNS=5000 PROPERTY_SEED=2 npm test -- interleavings
import * as fc from "fast-check";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { MAX_ITERATIONS, simulateBatch } from "../support/in-memory-batch.js";
import { BROKEN, passesVerify } from "../support/in-memory-lanes.js";

const OPTIONS = { seed: Number(process.env.PROPERTY_SEED ?? 7), numRuns: Number(process.env.PROPERTY_RUNS ?? 100) };
const IDS = ["T-1", "T-2", "T-3", "T-4", "T-5"];
const FAILURES = ["broken", "review-rejection", "progress", "no-progress", "throw"];

beforeAll(() => vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] }));
afterAll(() => vi.useRealTimers());

/** Up to `maxLength` of `behaviors`, and then one of `finalBehaviors`, which repeats. */
const generateIterations = (behaviors, finalBehaviors, maxLength = 2) =>
  fc
    .tuple(fc.array(fc.constantFrom(...behaviors), { maxLength }), fc.constantFrom(...finalBehaviors))
    .map(([first, last]) => [...first, last]);

/** Task specs by ID. A task depends on at most two earlier tasks. */
function generateSpecs(iterations, resolvesConflicts = fc.constant(true)) {
  const generateSpec = (index) =>
    fc.record({
      dependencyIds: fc.oneof(fc.constant([]), fc.subarray(IDS.slice(0, index), { maxLength: Math.min(index, 2) })),
      iterations,
      editsSharedFile: fc.boolean(),
      resolvesConflicts,
    });
  return fc.record(Object.fromEntries(IDS.map((id, index) => [id, generateSpec(index)])));
}

const generateCommands = (...commands) =>
  fc.array(
    fc.tuple(fc.noBias(fc.nat(120)), fc.oneof(...commands)).map(([step, command]) => ({ step, ...command })),
    { minLength: 1, maxLength: 6 },
  );

const ID = fc.constantFrom(...IDS);
const BATCH_COMMAND = fc.constantFrom(
  { type: "pause" },
  { type: "resume" },
  { type: "abort", hard: false },
  { type: "abort", hard: true },
  { type: "extend" },
);
const TASK_COMMAND = fc.oneof(
  fc.record({ type: fc.constantFrom("skip", "takeover"), id: ID }),
  fc.record({ type: fc.constant("retry"), id: ID, fresh: fc.boolean() }),
  fc.record({ type: fc.constant("send"), id: ID, message: fc.constant("A message") }),
);
const RECOVERABLE_ITERATIONS = generateIterations(
  ["broken", "review-rejection", "progress", "rate-limit"],
  ["correct"],
);
const ANY_ITERATIONS = generateIterations([...FAILURES, "rate-limit"], ["correct", "correct", "correct", ...FAILURES]);

const listEvents = ({ events }, type) => events.filter(({ event }) => event.type === type);
const listIds = ({ state }, taskState) => IDS.filter((id) => state.tasks[id].state === taskState);

function expectValidBranch(result, specs) {
  const landedIds = [];
  for (const { commit, previousTip, isVerified } of result.branchUpdates) {
    expect(commit.parents, "a commit lands on the parent that it was verified on").toEqual([previousTip.id]);
    if (commit.message === "extend") continue;
    const [id] = commit.message.match(/T-\d/);
    expect(isVerified && passesVerify(commit.files), `${id} passed verify`).toBe(true);
    expect(landedIds, "a task lands at most once").not.toContain(id);
    expect(landedIds, `${id} lands after its dependencies`).toEqual(expect.arrayContaining(specs[id].dependencyIds));
    landedIds.push(id);
    const taskFiles = IDS.filter((path) => path in commit.files);
    expect(taskFiles, "the branch has the files of exactly the landed tasks").toEqual(landedIds.toSorted());
  }
  expect(listIds(result, "done"), "the journal agrees with the branch").toEqual(landedIds.toSorted());
}

function expectValidDispatch(result, specs, laneCount) {
  expect(result.peakLaneCount, "peak lane count").toBeLessThanOrEqual(laneCount);
  for (const { id, baseFiles } of result.workerCalls)
    expect(Object.keys(baseFiles), `the base of ${id}`).toEqual(expect.arrayContaining(specs[id].dependencyIds));
  for (const { event, batchState, isAfterHardAbort } of listEvents(result, "task.started"))
    expect([batchState, isAfterHardAbort], `the batch as ${event.id} starts`).toEqual(["running", false]);
  for (const { taskStates, acquiredLaneCount } of result.processExits) {
    const activeIds = IDS.filter((id) => ["running", "landing"].includes(taskStates[id]));
    expect([activeIds, acquiredLaneCount], "active tasks and lanes at process exit").toEqual([[], 0]);
  }
  const isRunnable = (id) => specs[id].dependencyIds.every((other) => result.state.tasks[other].state === "done");
  expect(listIds(result, "waiting").filter(isRunnable), "runnable tasks in a finished batch").toEqual([]);
}

function expectValidFailures(result) {
  for (const { event, content } of listEvents(result, "task.rework").filter(({ event }) => event.gate === "verify"))
    expect(content, `${event.id} is charged only for its own verify failure`).toBe(BROKEN);
  for (const { event } of listEvents(result, "task.stopped").filter(({ event }) => event.state === "blocked"))
    expect(event.reason, "the engine throws no error of its own").toMatch(/injected lane error|orch takeover/);
}

/** Checks the invariants of every batch, and then `check(result, scenario)`, for generated scenarios and schedules. */
const assertProperty = (arbitraries, check = () => {}) =>
  fc.assert(
    fc.asyncProperty(
      fc.scheduler(),
      fc.record({ laneCount: fc.integer({ min: 1, max: 4 }), ...arbitraries }),
      async (scheduler, scenario) => {
        const result = await simulateBatch(scheduler, scenario);
        expectValidBranch(result, scenario.specs);
        expectValidDispatch(result, scenario.specs, scenario.laneCount);
        expectValidFailures(result);
        check(result, scenario);
      },
    ),
    OPTIONS,
  );

test("every task lands when its failures are within the retry limits", () =>
  assertProperty({ specs: generateSpecs(RECOVERABLE_ITERATIONS) }, (result) => {
    expect(listIds(result, "done")).toEqual(IDS);
  }));

test("a verify failure ahead in the queue restacks a correct task, and its worker does not run again", () =>
  assertProperty({ specs: generateSpecs(fc.constantFrom(["correct"], ["broken"])) }, (result, { specs }) => {
    for (const id of IDS.filter((id) => specs[id].iterations[0] === "correct")) {
      const iterationCount = result.workerCalls.filter((call) => call.id === id && call.behavior).length;
      expect([result.state.tasks[id].state, iterationCount]).toBeOneOf([
        ["done", 1],
        ["waiting", 0],
      ]);
    }
  }));

test("a task that always fails stops at exactly its retry limit", () => {
  const limits = { broken: 3, "review-rejection": 4, "no-progress": 3, progress: MAX_ITERATIONS, throw: 1 };
  const iterations = fc.constantFrom(...FAILURES).map((behavior) => [behavior]);
  return assertProperty({ specs: generateSpecs(iterations) }, (result, { specs }) => {
    for (const id of IDS.filter((id) => specs[id].dependencyIds.length === 0)) {
      const [behavior] = specs[id].iterations;
      expect(result.workerCalls.filter((call) => call.id === id)).toHaveLength(limits[behavior]);
      expect(result.state.tasks[id].state).toBe(behavior === "throw" ? "blocked" : "failed");
    }
  });
});

test("after any pauses, aborts and branch extensions, resuming lands every task", () =>
  assertProperty(
    { specs: generateSpecs(RECOVERABLE_ITERATIONS), commands: generateCommands(BATCH_COMMAND) },
    (result) => expect(listIds(result, "done")).toEqual(IDS),
  ));

test("the invariants hold with any failures, unresolved conflicts and commands", () =>
  assertProperty({
    specs: generateSpecs(ANY_ITERATIONS, fc.boolean()),
    commands: generateCommands(BATCH_COMMAND, TASK_COMMAND),
  }));
