import { expect, test } from "vitest";
import { createTrackerFixture, listDependencyIds } from "../../support/trackers.js";

test("open subtasks are criteria, a section can block, and a milestone is no task", async () => {
  const { add, tasks } = await createTrackerFixture("asana");
  add({ subtasks: [{ title: "Has tests" }, { title: "Was designed", done: true }] });
  add({ status: "Blocked" });
  add({ subtype: "milestone" });
  expect(await tasks()).toMatchObject([{ criteria: ["Has tests"] }, { state: "blocked" }]);
});

test("many finished blockers are looked up by the page", async () => {
  const { add, server, tasks } = await createTrackerFixture("asana");
  for (let i = 0; i < 100; i++) add({ blockers: [add({ done: true })] });
  expect((await tasks()).flatMap(listDependencyIds)).toEqual([]);
  expect(server.requests).toHaveLength(3);
});

test("a blocker that the token may not see blocks its task", async () => {
  const { add, tasks } = await createTrackerFixture("asana");
  const hidden = add({ foreign: true, hidden: true });
  add({ blockers: [hidden] });
  expect(listDependencyIds((await tasks())[0])).toEqual([hidden.id]);
});

test("a wrong project is an error", async () => {
  const { tasks } = await createTrackerFixture("asana");
  await expect(tasks({ ASANA_PROJECT_GID: "404" })).rejects.toThrow(/Unknown object.*ASANA_PROJECT_GID/);
  await expect(tasks({ ASANA_PROJECT_GID: "../users" })).rejects.toThrow("ASANA_PROJECT_GID must be");
});
