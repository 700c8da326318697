import { expect, test } from "vitest";
import { readDescription } from "../../../src/sources/trackers/description.js";
import { findPriorityInLabels, isBlockedLabel } from "../../../src/sources/trackers/labels.js";

const read = (body) => readDescription(body, (word) => /(?:^|\/)([A-Z]-\d+)$/.exec(word)?.[1]);

test.each([
  ["Depends on A-1", ["A-1"]],
  ["**Blocked by:** A-1, A-2 and A-3.", ["A-1", "A-2", "A-3"]],
  ["\uFEFF  - depends on: `A-1`\r\n", ["A-1"]],
  ["Depends on [A-1](https://example.invalid/x) & [the API](https://example.invalid/A-2)", ["A-1", "A-2"]],
  ["## Dependencies\n\n- [ ] A-1 (the API)\n- a decision\n- A-2\n\nA note.\n- A-3", ["A-1", "A-2"]],
  ["Depends on A-1, but not on A-2", ["A-1"]],
  ["Depends on nothing; see A-1", []],
  ["This no longer depends on A-1", []],
  ["```\nDepends on A-1\n```", []],
  ["<!--\nDepends on A-1\n-->", []],
])("%j depends on %j", (body, ids) => {
  expect(read(body)).toMatchObject({ dependsOn: ids, criteria: [] });
});

test.each([
  ["Status: BLOCKED", true],
  ["⛔ **Status:** blocked", true],
  ["**Status:** blocked on design", true],
  ["Status: unblocked", false],
  ["```\nStatus: BLOCKED\n```", false],
])("%j is blocked: %s", (body, blocked) => {
  expect(Boolean(read(body).blocked)).toBe(blocked);
});

test("labels are read by their words", () => {
  const labels = ["Blocked", "status: blocked", "is_blocked", "⛔ BLOCKED", "unblocked", "not blocked", "blocker"];
  expect(labels.filter(isBlockedLabel)).toEqual(labels.slice(0, 4));
  const priorities = ["P0", "priority/low", "high contrast"].map((label) => findPriorityInLabels(["bug", label]));
  expect(priorities).toEqual(["critical", "low", undefined]);
});
