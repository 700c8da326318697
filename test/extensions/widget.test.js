import { expect, test } from "vitest";
import { renderWidget } from "../../extensions/pi/widget.ts";
import { createBatchState, createTaskSummary } from "../support/journal.js";

test("the advice of a paused batch is spelled as a slash command", () => {
  const paused = { type: "batch.paused", at: 1, cause: "budget", reason: "Spent. To resume: orch resume" };
  expect(renderWidget(createBatchState([createTaskSummary("A-1")], [paused]), 2).at(-1)).toBe(
    "  Spent. To resume: /orch-resume",
  );
});
