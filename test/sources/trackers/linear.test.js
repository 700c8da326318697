import { expect, test } from "vitest";
import { createReply } from "../../support/services/server.js";
import { createTrackerFixture, listDependencyIds } from "../../support/trackers.js";

test("a rate limit sent as a 400 delays the retry until its reset", async () => {
  const { add, server, waits, tasks } = await createTrackerFixture("linear");
  add();
  const headers = { "x-ratelimit-requests-remaining": "0", "x-ratelimit-requests-reset": `${Date.now() + 100_000}` };
  server.fail(
    "Open",
    createReply(400, { errors: [{ message: "Slow down", extensions: { code: "RATELIMITED" } }] }, headers),
  );
  expect(await tasks()).toHaveLength(1);
  expect(waits[0]).toBeGreaterThan(10_000);
});

test("a blocker is found behind any number of other relations", async () => {
  const { add, tasks } = await createTrackerFixture("linear");
  const [other, blocker] = [add(), add()];
  add({ related: Array(120).fill(other), blockers: [blocker] });
  expect(listDependencyIds((await tasks())[2])).toEqual([blocker.id]);
});

test("a wrong team is not an empty backlog", async () => {
  const { tasks } = await createTrackerFixture("linear");
  await expect(tasks({ LINEAR_TEAM_KEY: "egn" })).rejects.toThrow("no team with the key EGN");
});

test("a change without success is an error", async () => {
  const { add, server, open } = await createTrackerFixture("linear");
  server.fail("Finish", createReply(200, { data: { result: { success: false } } }));
  await expect(open().merged(add(), { commit: "0123abc" })).rejects.toThrow("did not accept the change");
});

test("an issue that someone cancelled stays cancelled", async () => {
  const { add, open } = await createTrackerFixture("linear");
  const ticket = add({ status: "Canceled" });
  await open().merged(ticket, { commit: "0123abc" });
  expect(ticket.status).toBe("Canceled");
});
