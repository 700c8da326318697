import { expect, test } from "vitest";
import { createScratchRepository } from "../../support/environment.js";
import {
  createEndedEvent,
  createLandedEvent,
  createStartEvents,
  createStoppedEvent,
  createTaskSummary,
  MINUTE_MS,
  recordBatch,
} from "../../support/journal.js";

test("the Markdown report tells the batch, and titles and reasons stay text", async () => {
  const repo = createScratchRepository();
  const spend = { input: 1000, cached: 0, output: 500, cost: 1.5 };
  recordBatch(
    repo,
    [
      createTaskSummary("A-1", { title: "a | b <img src=x> \u001b[2J[c](d)" }),
      createTaskSummary("A-2"),
      createTaskSummary("A-3", { dependsOn: ["A-2"] }),
    ],
    [
      createStartEvents("A-1", 0),
      { type: "task.spent", id: "A-1", at: 1, role: "worker", spend },
      createLandedEvent("A-1", 3 * MINUTE_MS),
      createStoppedEvent("A-2", 3 * MINUTE_MS, "failed", "red\n```\n# Not a heading", "verify"),
      createEndedEvent(4 * MINUTE_MS),
    ],
  );
  const { stdout, exitCode } = await repo.orch("report");
  const report = stdout.replace(/ +/g, " ");
  expect(exitCode).toBe(0);
  expect(report).toContain("- State: finished, with 1 done, 1 failed, 1 waiting");
  expect(report).toContain("| A-1 | a \\| b \\<img src=x> \\[c]\\(d) | done | 1111111, verified | | 3m | $1.50 |");
  expect(report).toContain("````text\nred\n```\n# Not a heading\n````\n\nTo resume: `orch retry A-2`");
  expect(report).toContain("| waiting | Waits for A-2 |");
});

test("an earlier batch is named by its ID, and a wrong ID or file is bad input", async () => {
  const repo = createScratchRepository();
  expect(await repo.orch("report")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("orch run all") });
  for (const id of ["20260101", "20260202"])
    recordBatch(repo, [createTaskSummary("A-1")], [createEndedEvent(1)], { id });
  expect(await repo.json("report", "20260101", "-o", "r.md")).toMatchObject({ batch: "20260101", format: "markdown" });
  expect(repo.read("r.md")).toMatch(/^# repo: batch 20260101\n/);
  expect(await repo.orch("report", "x")).toMatchObject({ exitCode: 2, stderr: expect.stringContaining("20260202") });
  expect((await repo.orch("report", "-o", "no/such/r.md")).exitCode).toBe(2);
});
