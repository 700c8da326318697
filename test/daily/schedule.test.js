import * as fc from "fast-check";
import { expect, test } from "vitest";
import { computeComplexity } from "../../src/daily/complexity.js";
import { scheduleTasks } from "../../src/daily/schedule.js";
import { createTask } from "../../src/tasks/render.js";

const getIds = (batches) => batches.map((batch) => batch.map(({ id }) => id));

test("batches follow the dependencies, with the simplest task first in each", () => {
  const tasks = [
    { id: "summary", dependsOn: ["a", "b", "c"] },
    { id: "a", time: "long" },
    { id: "b", time: "short" },
    { id: "c", complexity: 3 },
  ];
  expect(getIds(scheduleTasks(tasks))).toEqual([["b", "c", "a"], ["summary"]]);
  expect(getIds(scheduleTasks(tasks, { maxBatchSize: 2 }))).toEqual([["b", "c"], ["a"], ["summary"]]);
});

test.each([
  [{}, 4],
  [{ time: "short", toolCalls: 4 }, 1.8],
  [{ size: "L", toolCalls: 50 }, 8],
  [{ time: "long", decisions: 3 }, 10],
])("the complexity of %j is %d", (effort, score) => expect(computeComplexity(effort)).toBe(score));

test("a backlog's own tasks can be scheduled, and done ones only meet dependencies", () => {
  const task = (id, fields) => createTask({ id, title: id, ...fields });
  const dependencies = [{ id: "A" }, { id: "C", soft: true }, { id: "gone", soft: true }];
  expect(getIds(scheduleTasks([task("A", { state: "done" }), task("B", { dependencies }), task("C")]))).toEqual([
    ["C"],
    ["B"],
  ]);
});

test.each([
  [[{ id: "a", dependsOn: ["b"] }], "a depends on b, which does not exist."],
  [[{ id: "a" }, { id: "a" }], "a is a duplicate ID."],
  [[{ id: "a", dependsOn: ["a"] }], "Dependency cycle: a → a."],
  [
    [
      { id: "a", dependsOn: ["b"] },
      { id: "b", dependsOn: ["a"] },
    ],
    "Dependency cycle: a → b → a.",
  ],
])("%j is refused", (tasks, message) => expect(() => scheduleTasks(tasks)).toThrow(message));

test("every task comes once, after all that it depends on, in a batch of at most 10", async () => {
  await fc.assert(
    fc.property(fc.array(fc.array(fc.nat(), { maxLength: 2 }), { size: "medium" }), (picks) => {
      const tasks = picks.map((needs, i) => ({ id: `t${i}`, dependsOn: i ? needs.map((n) => `t${n % i}`) : [] }));
      const seen = new Set();
      for (const batch of scheduleTasks(tasks.toReversed())) {
        expect(batch.length).toBeLessThanOrEqual(10);
        expect(batch.filter((task) => seen.has(task.id) || !task.dependsOn.every((id) => seen.has(id)))).toEqual([]);
        for (const { id } of batch) seen.add(id);
      }
      expect(seen.size).toBe(tasks.length);
    }),
    { seed: 5 },
  );
});
