import { expect, test } from "vitest";
import { renderFrame } from "../../src/cli/frame.ts";
import {
  createBatchState,
  createLandedEvent,
  createProgressEvent,
  createStartEvents,
  createStoppedEvent,
  createTaskSummary,
  MINUTE_MS,
} from "../support/journal.js";

const createScreen = (columns = 100, rows = 24) => ({ columns, rows, style: (_format, text) => text });

test("it shows each lane, what needs someone, and the time left", () => {
  const batch = createBatchState(
    ["A-1", "A-2", "A-3", "A-4"].map((id) => createTaskSummary(id)),
    [
      createStartEvents("A-1", 0),
      createLandedEvent("A-1", 10 * MINUTE_MS),
      createStoppedEvent("A-2", 0, "blocked", "Which\nAPI?"),
      createStartEvents("A-3", 10 * MINUTE_MS, 2),
      createProgressEvent("A-3", 11 * MINUTE_MS, 2, 4),
    ],
  );
  expect(renderFrame(batch, 12 * MINUTE_MS, createScreen()).split("\n")).toEqual([
    "",
    " 2  A-3  █████░░░░░ 2/4     2m  Build it · Task A-3",
    '! A-2  orch send A-2 "your answer"  Which API?',
    "█████░░░░░░░░░░░░░░░  1/4 landed · ~10m left · 1 waiting · 12m so far",
  ]);
});

test("it fits the screen, and a title cannot reach the terminal", () => {
  const tasks = Array.from({ length: 30 }, (_, n) =>
    createTaskSummary(`A-${n}`, { title: `\u001b]0;x\u0007\r\n${"界".repeat(99)}` }),
  );
  const batch = createBatchState(
    tasks,
    tasks.map(({ id }, n) => createStartEvents(id, 0, n + 1)),
  );
  const lines = renderFrame(batch, 0, createScreen(80, 10)).split("\n");
  expect(lines.length).toBeLessThan(10);
  expect(lines.at(-2)).toBe("  and 24 more lanes");
  expect(lines.join("")).not.toMatch(/\p{Cc}/u);
  expect(Math.max(...lines.map((line) => line.replaceAll("界", "xx").length))).toBeLessThanOrEqual(80);
});

test("task IDs with wide characters are aligned by terminal columns", () => {
  const batch = createBatchState(
    [createTaskSummary("界界-1"), createTaskSummary("A-2")],
    [createStartEvents("界界-1", 0, 1), createStartEvents("A-2", 0, 2)],
  );
  const [, wideLine, narrowLine] = renderFrame(batch, 0, createScreen()).split("\n");
  expect(wideLine).toContain("界界-1  ░");
  expect(narrowLine).toContain("A-2     ░");
});
