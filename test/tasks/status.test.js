import { expect, test } from "vitest";
import { isSameDefinition, splitDefinition } from "../../src/tasks/definition.ts";
import {
  addReviewRow,
  completeStatus,
  completeStep,
  ensureStatus,
  readStatus,
  setStatusFields,
} from "../../src/tasks/status.ts";
import { createTestTask } from "../support/tasks.js";

const createStep = (number, name, ...items) => ({ number, name, items, scripts: [] });
const TASK = createTestTask("A-1", [], {
  steps: [createStep("0", "Look", "Read it"), createStep("1", "Build", "Write it", "Test it")],
});

const STATUS = `\uFEFF# A-1 — Status

**Current Step:** Step 0
**Status:** 🟡 In Progress
**Last Updated:** 2026-01-01

### Step 0: Look
**Status:** 🟨 In Progress

*   [X] Read it
    1. [ ] and its   tests

### Step 1: Build
**Status:** ⬜ Not Started

- [ ] Write it

~~~
- [ ] an example
~~~

## Reviews

| # | Type | Step | Verdict | File |
|---|---|---|---|---|

## Notes

<details>
- [ ] Ask about limits
</details>

<!-- - [ ] a template -->
`.replaceAll("\n", "\r\n");

test("checkboxes are counted by step, and unchecked ones are listed from every section", () => {
  expect(readStatus(STATUS)).toEqual({
    steps: [
      { number: "0", name: "Look", ticked: 1, boxes: 2 },
      { number: "1", name: "Build", ticked: 0, boxes: 1 },
    ],
    uncheckedItems: ["and its tests", "Write it", expect.stringContaining("Ask about limits")],
  });
});

test.each([
  ["an empty box", "- [x] a\n- [ ]\n"],
  ["a quoted box", "> - [ ] a\n"],
  ["a box that is indented under a paragraph", "Notes\n\n        - [ ] a\n"],
  ["a box behind an open fence", "- [x] a\n\n```\n- [ ] b\n"],
  ["a box marked as under way", "- [~] a\n"],
  ["a file past the limits", "- [x] a\n".repeat(6000)],
])("%s keeps a task from looking finished", (_name, text) => {
  expect(readStatus(text).uncheckedItems).toHaveLength(1);
});

test("checking a step changes its checkboxes and its status, and no other byte", () => {
  expect(completeStep(STATUS, "0")).toBe(STATUS.replace("1. [ ]", "1. [x]").replace("🟨 In Progress", "✅ Complete"));
});

test("completing sets the header and every step, and checks nothing", () => {
  const expected = STATUS.replace(/(?<=Status:\*\* ).*/g, "✅ Complete")
    .replace(":** Step 0", ":** Complete")
    .replace("2026-01-01", "2026-11-02");
  expect(completeStatus(STATUS, new Date("2026-11-02T09:00:00Z"))).toBe(expected);
});

test("a field that the header lacks is added, as one line", () => {
  const expected = STATUS.replace("2026-01-01", "2026-01-01\r\n**Iteration:** 2 - [ ] x");
  expect(setStatusFields(STATUS, { Iteration: "2\n- [ ] x" })).toBe(expected);
});

test("a review goes at the end of the table, which is made where there is none", () => {
  const review = { number: 1, type: "code", step: 1, verdict: "APPROVE", file: "a|b.md" };
  const row = "| R001 | code | 1 | APPROVE | a\\|b.md |";
  expect(addReviewRow(STATUS, review)).toBe(STATUS.replace("|---|\r\n", `|---|\r\n${row}\r\n`));
  expect(addReviewRow("# A", review).split("\n")).toEqual(expect.arrayContaining(["# A", "## Reviews", row]));
});

test("a generated file has a checkbox for every step, even an empty one", () => {
  const text = ensureStatus(
    createTestTask("A-1", [], { steps: [createStep("1", "Build", "Write it"), createStep("2", "Ship")] }),
    undefined,
  );
  expect(readStatus(text).uncheckedItems).toEqual(["Write it", "Ship"]);
});

test("a step that the file lacks is added after the last one", () => {
  const text = ensureStatus(TASK, "### Step 0: Look\r\n\r\n- [x] Read it\r\n\r\n## Notes\r\n");
  expect(text).toBe(
    "### Step 0: Look\n\n- [x] Read it\n\n### Step 1: Build\n**Status:** ⬜ Not Started\n\n- [ ] Write it\n- [ ] Test it\n\n## Notes\n".replaceAll(
      "\n",
      "\r\n",
    ),
  );
});

test.each([
  ["renamed", "### Step 1: Make the thing\n- [ ] Other"],
  ["renumbered", "### Step 5: Build\n- [ ] Other"],
  ["split", "### Step 1a: First half\n- [ ] Other"],
  ["merged into another", "- [ ] Write it\n- [ ] Test it"],
])("a step that was %s is not added again", (_name, rest) => {
  const text = `### Step 0: Look\n- [x] Read it\n${rest}\n`;
  expect(ensureStatus(TASK, text)).toBe(text);
});

test.each(["**Status:** not started\n", "### Step 0: Look\n\n### Step 1: Build\n"])(
  "%j gets the task's boxes",
  (text) => {
    const { steps, uncheckedItems } = readStatus(ensureStatus(TASK, text));
    expect([steps.length, uncheckedItems]).toEqual([2, ["Read it", "Write it", "Test it"]]);
  },
);

const DEFINITION = "# A\n\n---\n\n```\n## Amendments\n```\n\n## Amendments to the tax rules\n\n- [ ] Do it\n\n";

test("a definition ends at the rule above the amendments, and at no other", () => {
  const amendments = "---\n\n## Amendments (Added During Execution)\n";
  expect(splitDefinition(DEFINITION + amendments)).toEqual({ definition: DEFINITION, amendments });
  expect(splitDefinition(DEFINITION)).toEqual({ definition: DEFINITION, amendments: "" });
});

test("adding amendments leaves a definition the same, and checking one of its checkboxes does not", () => {
  expect(isSameDefinition(DEFINITION, `${DEFINITION}\n---\n\n## Amendments\n\nA note.\n`)).toBe(true);
  expect(isSameDefinition("# A\n\nText\n", "# A\n\nText\n---\n## Amendments\n")).toBe(true);
  expect(isSameDefinition(DEFINITION, DEFINITION.replace("[ ]", "[x]"))).toBe(false);
});
