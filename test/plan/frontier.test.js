import * as fc from "fast-check";
import { expect, test } from "vitest";
import { estimateDuration } from "../../src/plan/estimate.ts";
import { Frontier } from "../../src/plan/frontier.ts";
import { listHardDependencyIds } from "../../src/plan/graph.ts";
import { createPlan } from "../../src/plan/plan.ts";
import { createTestTask } from "../support/tasks.js";

function createFrontier(...tasks) {
  const frontier = new Frontier();
  frontier.add(tasks);
  return frontier;
}

function takeAll(frontier) {
  const ids = [];
  for (let next = frontier.takeNext(); next; next = frontier.takeNext()) ids.push(next.id);
  return ids;
}

test("the longest remaining path goes first, then priority, then lower complexity", () => {
  const frontier = createFrontier(
    createTestTask("plain"),
    createTestTask("simple", [], { complexity: 2 }),
    createTestTask("urgent", [], { priority: "high" }),
    createTestTask("head", [], { size: "S", priority: "low" }),
    createTestTask("tail", ["head"]),
  );
  expect(frontier.peek(2).map(({ id }) => id)).toEqual(["head", "urgent"]);
  expect(takeAll(frontier)).toEqual(["head", "urgent", "simple", "plain"]);
  expect(frontier.peek(2).map(({ id }) => id)).toEqual(["tail"]);
});

test("overlapping scopes only break ties", () => {
  const scoped = (id, path) => createTestTask(id, [], { fileScope: [path] });
  expect(takeAll(createFrontier(scoped("a", "src/**"), scoped("b", "./src/b.js"), scoped("c", "src2/")))).toEqual([
    "a",
    "c",
    "b",
  ]);
});

test("tasks that share an exclusive name run one at a time", () => {
  const frontier = createFrontier(
    createTestTask("a", [], { exclusive: ["db"] }),
    createTestTask("b", [], { exclusive: ["port", "db"] }),
    createTestTask("c"),
  );
  expect(frontier.countReady()).toBe(2);
  expect(takeAll(frontier)).toEqual(["a", "c"]);
  frontier.markStopped("a");
  expect(takeAll(frontier)).toEqual(["b"]);
});

test("a stopped task holds what needs it until it is requeued and lands, and frees what only comes after", () => {
  const frontier = createFrontier(createTestTask("a"), createTestTask("b", ["a"]), createTestTask("c", ["b?"]));
  expect(takeAll(frontier)).toEqual(["a"]);
  frontier.markStopped("a");
  expect(takeAll(frontier)).toEqual(["c"]);
  frontier.requeue("a");
  expect(takeAll(frontier)).toEqual(["a"]);
  frontier.markLanded("a");
  expect(takeAll(frontier)).toEqual(["b"]);
});

test("skipping the middle of a soft chain keeps the order of its ends", () => {
  const frontier = createFrontier(createTestTask("a"), createTestTask("b", ["a?"]), createTestTask("c", ["b?"]));
  frontier.markStopped("b");
  expect(takeAll(frontier)).toEqual(["a"]);
  frontier.markLanded("a");
  expect(takeAll(frontier)).toEqual(["c"]);
});

test("tasks added mid-batch wait for running ones and change the ranks", () => {
  const frontier = createFrontier(createTestTask("a"), createTestTask("b"), createTestTask("c"));
  frontier.takeNext();
  frontier.add([createTestTask("d", ["a", "never-added"]), createTestTask("e", ["c"])]);
  expect(takeAll(frontier)).toEqual(["c", "b"]);
  frontier.markLanded("a");
  expect(takeAll(frontier)).toEqual(["d"]);
});

/** Hard edges point backwards, so only soft ones can form cycles. */
const backlogs = fc
  .array(
    fc.record({
      hard: fc.array(fc.nat(), { maxLength: 2 }),
      soft: fc.array(fc.nat(), { maxLength: 1 }),
      size: fc.constantFrom("S", "M", "L"),
      exclusive: fc.subarray(["db", "port"]),
    }),
    { minLength: 1, maxLength: 12, size: "max" },
  )
  .map((rows) =>
    rows.map(({ hard, soft, ...fields }, i) =>
      createTestTask(
        `T${i}`,
        [...(i ? hard.map((n) => `T${n % i}`) : []), ...soft.map((n) => `T${n % rows.length}?`)],
        fields,
      ),
    ),
  );
const OPTIONS = { seed: 11, numRuns: Number(process.env.PROPERTY_RUNS ?? 200) };

test("whatever happens, a task starts only when it may, and all that can run does", async () => {
  const moves = fc.array(fc.tuple(fc.constantFrom("take", "take", "landed", "stopped", "requeue"), fc.nat()), {
    maxLength: 40,
    size: "max",
  });
  const property = fc.property(backlogs, moves, (tasks, moves) => {
    const frontier = createFrontier(...tasks);
    const states = new Map(tasks.map(({ id }) => [id, "waiting"]));
    const inState = (state) => tasks.filter(({ id }) => states.get(id) === state);
    const mayStart = (next) => listHardDependencyIds(next).every((id) => states.get(id) === "landed");
    function take() {
      const [ready, next] = [frontier.countReady(), frontier.takeNext()];
      expect(ready > 0).toBe(next !== undefined);
      if (!next) return false;
      expect([states.get(next.id), mayStart(next)]).toEqual(["waiting", true]);
      expect(
        inState("taken")
          .flatMap(({ exclusive }) => exclusive)
          .filter((name) => next.exclusive.includes(name)),
      ).toEqual([]);
      return states.set(next.id, "taken");
    }
    function move(verb, { id }) {
      if (states.get(id) === "landed" || (verb === "landed" && states.get(id) === "waiting")) return;
      frontier[{ landed: "markLanded", stopped: "markStopped", requeue: "requeue" }[verb]](id);
      states.set(id, verb === "requeue" ? "waiting" : verb);
    }
    for (const [verb, n] of moves) verb === "take" ? take() : move(verb, tasks[n % tasks.length]);
    do for (const running of inState("taken")) move("landed", running);
    while (take());
    expect(inState("waiting").filter(mayStart)).toEqual([]);
  });
  await fc.assert(property, OPTIONS);
});

test("waves put every task after its dependencies, and the estimate lies between its bounds", async () => {
  const property = fc.property(backlogs, fc.integer({ min: 1, max: 4 }), (tasks, lanes) => {
    const { waves, criticalPath, estimate } = createPlan(tasks, { targets: [], lanes, root: "/", cwd: "/" });
    const getWaveIndex = (id) => waves.findIndex((wave) => wave.includes(id));
    const time = (some) => some.reduce((sum, each) => sum + estimateDuration(each), 0);
    expect(waves.flat().sort()).toEqual(tasks.map(({ id }) => id).sort());
    for (const each of tasks)
      for (const id of listHardDependencyIds(each)) expect(getWaveIndex(id)).toBeLessThan(getWaveIndex(each.id));
    expect(estimate).toBeGreaterThanOrEqual(
      Math.max(time(tasks) / lanes, time(tasks.filter(({ id }) => criticalPath.includes(id)))),
    );
    expect(estimate).toBeLessThanOrEqual(time(tasks));
  });
  await fc.assert(property, OPTIONS);
});
