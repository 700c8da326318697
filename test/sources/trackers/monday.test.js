import { expect, test } from "vitest";
import { createReply } from "../../support/services/server.js";
import { createDraft, createTrackerFixture, listDependencyIds } from "../../support/trackers.js";

const createErrorBody = (extensions) => ({ errors: [{ message: "No", extensions }] });

test.each([
  [createErrorBody({ code: "COMPLEXITY_BUDGET_EXHAUSTED", retry_in_seconds: 9 }), 9000],
  [{ error_code: "ComplexityException", error_message: "No", error_data: { retry_in_seconds: 4 } }, 4000],
  [createErrorBody({ code: "maxConcurrencyExceeded" }), 500],
  [createErrorBody({ status_code: 423 }), 500],
])("a rate limit inside a 200 is retried after a delay: %j", async (body, expectedDelayMs) => {
  const { add, server, waits, tasks } = await createTrackerFixture("monday");
  add();
  server.fail("First", createReply(200, body));
  expect([(await tasks()).length, waits]).toEqual([1, [expectedDelayMs]]);
});

test("the daily limit ends the listing at once", async () => {
  const { server, open } = await createTrackerFixture("monday");
  server.fail("First", createReply(200, createErrorBody({ code: "DAILY_LIMIT_EXCEEDED" })));
  await expect(open({}, { http: { maxRetryDelayMs: 0 } }).load()).rejects.toMatchObject({ kind: "limit" });
  expect(server.requests).toHaveLength(1);
});

test("a wrong board or column is named, with the choices", async () => {
  const { tasks } = await createTrackerFixture("monday");
  await expect(tasks({ MONDAY_BOARD_ID: "1" })).rejects.toThrow("Check MONDAY_BOARD_ID");
  await expect(tasks({ MONDAY_STATUS_COLUMN_ID: "state" })).rejects.toThrow("status (Status), color_1 (Priority)");
});

test("the board's own labels say done and blocked", async () => {
  const { add, open, tasks } = await createTrackerFixture("monday", { doneLabel: "Fertig" });
  const [first] = [add(), add({ status: "Stuck" }), add({ status: "Wartet" })];
  await open().merged(first, { commit: "0123abc" });
  expect((await tasks()).map(({ state }) => state)).toEqual(["blocked", "open"]);
  expect((await tasks({ MONDAY_BLOCKED_LABEL: "wartet" })).map(({ state }) => state)).toEqual(["open", "blocked"]);
});

test("blockers that are finished on the board cost no request, and archived ones block nothing", async () => {
  const { add, server, tasks } = await createTrackerFixture("monday");
  add({ blockers: [add({ done: true })] });
  await tasks();
  expect(server.requests).toHaveLength(1);
  add({ blockers: [add({ archived: true })] });
  expect((await tasks()).flatMap(listDependencyIds)).toEqual([]);
});

test("an item's own description is read to its end", async () => {
  const { add, tasks } = await createTrackerFixture("monday");
  add({ blocks: Array.from({ length: 120 }, (_, i) => `Line ${i}`) });
  expect((await tasks())[0].prompt).toContain("Line 118\nLine 119");
});

test("a description too long for its column arrives whole, even after a crash", async () => {
  const { fake, server, open, tasks } = await createTrackerFixture("monday", { without: ["dependency"] });
  const drafts = [
    createDraft("a"),
    createDraft("b", { description: "if a < b $& then ".repeat(200), criteria: ["Last"], dependsOn: ["a"] }),
  ];
  server.fail(fake.calls.comment, createReply(401, {}));
  await expect(open().create(drafts)).rejects.toThrow("401");
  expect((await tasks())[1].state).toBe("blocked");

  await open().create(drafts);
  await open().create(drafts);
  const [a, b] = await tasks();
  expect([b.state, b.criteria, listDependencyIds(b), fake.tickets[1].comments.length]).toEqual([
    "open",
    ["Last"],
    [a.id],
    1,
  ]);
  expect(b.prompt).toContain(drafts[1].description.trim());
});

test("a board with no long-text column gets no incomplete items", async () => {
  const { fake, open } = await createTrackerFixture("monday", { without: ["long_text"] });
  await expect(open().create([createDraft("a")])).rejects.toThrow("Add a Long Text column");
  expect(fake.tickets).toEqual([]);
});
