import { expect, test } from "vitest";
import { createStatusData } from "../../src/reports/status-data.ts";
import { createBatchState, createLandedEvent, createStartEvents, createTaskSummary } from "../support/journal.js";

test("status data omits fields that exist only in the journal's state", () => {
  const batch = createBatchState(
    [createTaskSummary("A-1")],
    [createStartEvents("A-1", 0), createLandedEvent("A-1", 1)],
  );
  const task = batch.tasks["A-1"];
  for (const record of [batch, task, task.verify]) record.internalField = true;
  const data = createStatusData(batch);

  expect(data.tasks).toMatchObject([{ id: "A-1", state: "done", reason: null, commit: task.commit }]);
  expect(JSON.stringify(data)).not.toContain("internalField");
});
