import { expect, test } from "vitest";
import { formatEndMessage, formatStartMessage } from "../../src/reports/batch-text.ts";
import { getBatchWaves } from "../../src/reports/status-data.ts";
import { createBatchState, createStoppedEvent, createTaskSummary } from "../support/journal.js";

test("an order that a dependency contradicts does not decide the waves", () => {
  const batch = createBatchState(
    [
      createTaskSummary("A", { dependsOn: ["B"] }),
      createTaskSummary("B", { after: ["A"] }),
      createTaskSummary("C", { after: ["A"] }),
    ],
    [],
  );
  expect(getBatchWaves(batch)).toEqual([["B"], ["A"], ["C"]]);
});

test("a task that its source blocks is not offered an answer, and what it holds is not said to run", () => {
  const blocked = { ...createStoppedEvent("A", 0, "blocked", "It is marked blocked in tasks.json."), marked: true };
  const batch = createBatchState(
    [createTaskSummary("A"), createTaskSummary("B", { dependsOn: ["A"] }), createTaskSummary("C")],
    [blocked],
  );
  expect(formatEndMessage(batch)).toContain("A: clear the mark in its source, then orch retry A | orch skip A");
  expect(formatStartMessage(batch)).toMatch(/^Running 1 task /);
});
