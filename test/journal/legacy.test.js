import { expect, test } from "vitest";
import { createControlEvents } from "../../src/engine/batch/control-commands.ts";
import { reduceJournal } from "../../src/journal/reducer.ts";
import { isTakenOver } from "../../src/journal/state.ts";

/** As version 0.1.0 wrote it. */
const TAKEOVER_REASON = "You have taken it over. To hand it back: orch takeover A-1 --return";

function reduceEvents(startFields, ...events) {
  const task = { id: "A-1", title: "A", dir: "a", size: "S", dependsOn: [], after: [], estimate: 1 };
  const start = { type: "batch.started", version: 1, id: "b", branch: "orch/b", ...startFields };
  return reduceJournal(
    [start, { type: "tasks.added", tasks: [task] }, ...events].map((event, at) => ({ ...event, at })),
  );
}

const reduceTask = (...events) => reduceEvents({}, ...events.map((event) => ({ id: "A-1", ...event }))).tasks["A-1"];

test.each([
  [{ branch: "orch/b" }, "branch"],
  [{ branch: "(pull requests)" }, "pull-request"],
  [{ branch: "any text", landing: "pull-request" }, "pull-request"],
  [{ branch: "(pull requests)", landing: "branch" }, "branch"],
])("a batch that started with %j has the landing %s", (startFields, landing) => {
  expect(reduceEvents(startFields)).toMatchObject({ branch: startFields.branch, landing });
});

test.each([
  [{ state: "blocked", reason: TAKEOVER_REASON }, true],
  [{ state: "blocked", reason: "Which database?" }, false],
  [{ state: "failed", reason: TAKEOVER_REASON }, false],
  [{ state: "blocked", reason: "any text", takenOver: true }, true],
  [{ state: "blocked", reason: TAKEOVER_REASON, takenOver: false }, false],
])("after a stop with %j, isTakenOver is %s", (fields, expected) => {
  expect(isTakenOver(reduceTask({ type: "task.stopped", ...fields }))).toBe(expected);
});

test("the takeover command records takenOver", () => {
  expect(createControlEvents(reduceTask(), { type: "takeover", id: "A-1" })).toMatchObject([{ takenOver: true }]);
});

test.each([
  { type: "task.retried" },
  { type: "task.started", lane: 1 },
  { type: "task.stopped", state: "skipped", reason: "You skipped it." },
  { type: "task.landed", commit: "c", verify: "earlier" },
])("$type ends a takeover", (event) => {
  const takeover = { type: "task.stopped", state: "blocked", reason: TAKEOVER_REASON };
  expect(isTakenOver(reduceTask(takeover, event))).toBe(false);
});
