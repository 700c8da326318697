import { expect, test } from "vitest";
import { markInterrupted } from "../../src/journal/reducer.ts";
import { estimateBatchRemainingTime, listRequiredActions } from "../../src/journal/selectors.ts";
import {
  createBatchState,
  createLandedEvent,
  createProgressEvent,
  createStartEvents,
  createStoppedEvent,
  createTaskSummary,
  MINUTE_MS,
} from "../support/journal.js";

const createTaskChain = (length) =>
  Array.from({ length }, (_, n) => createTaskSummary(`T-${n}`, { dependsOn: n ? [`T-${n - 1}`] : [] }));

test("independent tasks share the lanes, and a chain cannot", () => {
  expect(estimateBatchRemainingTime(createBatchState(["A", "B", "C", "D"].map((id) => createTaskSummary(id))), 0)).toBe(
    20 * MINUTE_MS,
  );
  expect(estimateBatchRemainingTime(createBatchState(createTaskChain(4).reverse()), 0)).toBe(40 * MINUTE_MS);
});

test("a dependency chain of any length has an estimate", () => {
  expect(estimateBatchRemainingTime(createBatchState(createTaskChain(20_000)), 0)).toBe(200_000 * MINUTE_MS);
});

test("the durations of finished tasks scale the remaining estimates", () => {
  const batch = createBatchState(createTaskChain(3), [
    createStartEvents("T-0", 0),
    createLandedEvent("T-0", MINUTE_MS),
  ]);
  expect(estimateBatchRemainingTime(batch, MINUTE_MS)).toBe(2 * MINUTE_MS);
});

test("a running task's estimate decreases with time and checked checkboxes, but never to zero", () => {
  const left = (minutes, done) =>
    estimateBatchRemainingTime(
      createBatchState([createTaskSummary("A")], [createStartEvents("A", 0), createProgressEvent("A", 0, done, 4)]),
      minutes * MINUTE_MS,
    );
  expect(left(4, 0)).toBeLessThan(left(2, 0));
  expect(left(4, 2)).toBeLessThan(left(4, 0));
  expect(left(500, 4)).toBeGreaterThan(0);
});

test("the dependents of a failed task add no time", () => {
  const batch = createBatchState(
    [...createTaskChain(3), createTaskSummary("A")],
    [createStoppedEvent("T-0", 0, "failed", "red")],
  );
  expect(estimateBatchRemainingTime(batch, 0)).toBe(10 * MINUTE_MS);
});

test("a wait for a usage limit counts as time, and needs no user action", () => {
  const batch = createBatchState(
    [createTaskSummary("A")],
    [{ type: "batch.paused", at: 0, cause: "limit", reason: "429", until: MINUTE_MS }],
  );
  expect(estimateBatchRemainingTime(batch, 0)).toBe(11 * MINUTE_MS);
  expect(listRequiredActions(batch)).toEqual([]);
});

test("each required action has its commands, and only a gate's refusal can be accepted", () => {
  const entries = [
    createStoppedEvent("A", 1, "failed", "red", "verify"),
    createStoppedEvent("B", 1, "blocked", "Which API?"),
  ];
  expect(
    listRequiredActions(
      markInterrupted(
        createBatchState([createTaskSummary("A"), createTaskSummary("B"), createTaskSummary("C")], entries),
      ),
    ),
  ).toEqual([
    { reason: expect.stringContaining("interrupted"), action: "orch resume", remedies: ["resume"] },
    { id: "A", reason: "red", action: "orch retry A", remedies: ["retry", "accept", "skip"] },
    { id: "B", reason: "Which API?", action: 'orch send B "your answer"', remedies: ["answer", "retry", "skip"] },
  ]);
});
