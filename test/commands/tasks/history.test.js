import fs from "node:fs";
import { dirname } from "node:path";
import { expect, test } from "vitest";
import { readLearnedEstimates } from "../../../src/batch/duration-history.ts";
import { JOURNAL_VERSION } from "../../../src/journal/events.ts";
import { getJournalPath } from "../../../src/journal/store.ts";
import { estimateDuration } from "../../../src/plan/estimate.ts";
import { createTestEnvironment } from "../../support/environment.js";
import { createTestTask } from "../../support/tasks.js";

function writeJournal(store, id, text) {
  fs.mkdirSync(dirname(getJournalPath(store, id)), { recursive: true });
  fs.writeFileSync(getJournalPath(store, id), text);
}

test("estimates come from the agent's landed tasks, and a damaged journal is passed over", () => {
  const { dir } = createTestEnvironment();
  const tasks = [createTestTask("A-1"), createTestTask("A-2"), createTestTask("A-3", [], { agent: "shell" })];
  const briefs = tasks.map((each) => ({ ...each, dependsOn: [], after: [], estimate: estimateDuration(each) }));
  const entries = [
    { at: 0, type: "batch.started", version: JOURNAL_VERSION, id: "1", branch: "orch/1", lanes: 3 },
    { at: 0, type: "tasks.added", tasks: briefs },
    ...tasks.map(({ id }, lane) => ({ at: 1000, type: "task.started", id, lane })),
    ...tasks.map(({ id }) => ({ at: 1000, type: "task.phase", id, phase: "work" })),
    { at: 1500, type: "task.landed", id: "A-3", commit: "c", verify: "passed" },
    { at: 2000, type: "task.stopped", id: "A-2", state: "failed", reason: "No" },
    { at: 61_000, type: "task.landed", id: "A-1", commit: "a", verify: "passed" },
  ];
  writeJournal(dir, "1", entries.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
  writeJournal(dir, "2", "damaged\n");
  expect(readLearnedEstimates(dir)).toEqual({ S: 30_000, M: 60_000, L: 120_000 });
});
