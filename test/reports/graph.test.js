import * as fc from "fast-check";
import { expect, test } from "vitest";
import { computeWaves } from "../../src/plan/waves.ts";
import { getCriticalPath } from "../../src/reports/critical-path.ts";
import { layoutGraph } from "../../src/reports/graph.ts";
import {
  createBatchState,
  createEndedEvent,
  createLandedEvent,
  createStartEvents,
  createTaskSummary,
  MINUTE_MS,
} from "../support/journal.js";

function expectValidLayout(tasks) {
  const { nodes, edges, waves, node, height } = layoutGraph(createBatchState(tasks));
  const positionById = new Map(nodes.map((position) => [position.id, position]));
  for (const [wave, ids] of computeWaves(tasks).entries()) {
    expect(ids.map((id) => positionById.get(id).x)).toEqual(ids.map(() => waves[wave]));
    const tops = [...ids.map((id) => positionById.get(id).y).sort((a, b) => a - b), height];
    expect(tops.slice(1).every((top, index) => top - tops[index] >= node.height)).toBe(true);
  }
  expect(edges.length).toBe(tasks.flatMap((task) => task.dependsOn).length);
  for (const { to, points } of edges) {
    expect(points.map(({ x }) => x)).toEqual(points.map(({ x }) => x).sort((a, b) => a - b));
    expect(points.at(-1).x).toBe(positionById.get(to).x);
  }
}

const tasksFrom = (picks) =>
  picks.map((needs, n) =>
    createTaskSummary(`T-${n}`, { dependsOn: n ? [...new Set(needs.map((pick) => `T-${pick % n}`))] : [] }),
  );

test("each task is in its wave's column, none overlap, and edges run left to right", async () => {
  const picks = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { maxLength: 15 });
  await fc.assert(
    fc.property(picks, (drawn) => expectValidLayout(tasksFrom(drawn))),
    { seed: 5, numRuns: 30 },
  );
  expectValidLayout(tasksFrom(Array.from({ length: 300 }, (_, n) => [n * n + 7919, 104_729])));
  expectValidLayout([createTaskSummary("constructor"), createTaskSummary("toString", { dependsOn: ["constructor"] })]);
});

test("the critical path goes by estimates at first, and by real times in the end", () => {
  const tasks = [createTaskSummary("A"), createTaskSummary("B", { dependsOn: ["A"] }), createTaskSummary("C")];
  const ran = (id, from, to) => [...createStartEvents(id, from * MINUTE_MS), createLandedEvent(id, to * MINUTE_MS)];
  expect(getCriticalPath(createBatchState(tasks))).toEqual(["A", "B"]);
  expect(
    getCriticalPath(
      createBatchState(tasks, [ran("A", 0, 1), ran("B", 1, 2), ran("C", 0, 9), createEndedEvent(9 * MINUTE_MS)]),
    ),
  ).toEqual(["C"]);
});
