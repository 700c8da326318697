import { expect, test } from "vitest";
import { buildTimeline, formatTickLabel, getTickStep } from "../../dashboard/views/timeline-model.ts";
import {
  createBatchState,
  createStartEvents,
  createStoppedEvent,
  createTaskSummary,
  MINUTE_MS,
} from "../support/journal.js";

test("a task's phases make one lane interval, and an overnight pause is omitted", () => {
  const batch = createBatchState(
    [createTaskSummary("A")],
    [
      createStartEvents("A", 0),
      { type: "task.phase", id: "A", at: MINUTE_MS, phase: "review" },
      createStoppedEvent("A", 3 * MINUTE_MS, "waiting", "paused"),
      createStartEvents("A", 603 * MINUTE_MS, 2),
    ],
  );
  const phases = [
    { phase: "work", length: MINUTE_MS },
    { phase: "review", length: 2 * MINUTE_MS },
  ];
  expect(buildTimeline(batch, 604 * MINUTE_MS)).toMatchObject({
    lanes: [
      { lane: 1, intervals: [{ from: 0, to: 3 * MINUTE_MS, phases, last: false }] },
      { lane: 2, intervals: [{ from: 3 * MINUTE_MS, to: 4 * MINUTE_MS, last: true }] },
    ],
    idleGaps: [{ at: 3 * MINUTE_MS, length: 600 * MINUTE_MS }],
    end: 4 * MINUTE_MS,
  });
});

test("ticks are round and exact", () => {
  expect([0, 33, 2000].map((minutes) => formatTickLabel(getTickStep(minutes * MINUTE_MS, 10)))).toEqual([
    "1s",
    "5m",
    "4h",
  ]);
  expect([0, 90_000].map(formatTickLabel)).toEqual(["0", "1m 30s"]);
});
