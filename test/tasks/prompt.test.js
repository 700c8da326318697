import { describe, expect, test } from "vitest";
import { parsePrompt } from "../../src/tasks/prompt.ts";
import { createPrompt } from "../support/tasks.js";

const parseTestPrompt = (text, directory = "WEB-007-csv") =>
  parsePrompt(text, { file: `t/${directory}/PROMPT.md`, dir: `t/${directory}` });
const parseWithHeader = (header) => parseTestPrompt(createPrompt("WEB-007", { header }));
const parseWithSteps = (steps, header) => parseTestPrompt(createPrompt("WEB-007", { steps, header }));
const listErrorMessages = ({ problems }) =>
  problems.filter(({ severity }) => severity === "error").map(({ message }) => message);

const FULL = `# Task: WEB-007 — Export orders as CSV

**Size:** S
**Area:** web **Priority:** P1

## Review Level: 1 (Plan Only)

## Mission

Accountants need a file.

---

## Dependencies

- WEB-003

- **Requires:** billing/PAY-002

## File Scope

- \`src/export/**\` (new)
- docs/orders.md

## Steps

### Step 0: Build the writer

- [ ] Quote cells that contain commas
  - [x] and line breaks

\`\`\`md
### Step 9: Only an example
- [ ] Not a box
\`\`\`

### Step 2A: Ship

## Completion Criteria

- [ ] It opens in a spreadsheet

## Quality Checklist

1. No new warnings

---

## Amendments (Added During Execution)

**Size:** L
- [ ] Noted by a worker
`;

test("every part of a task is read", () => {
  const { task, problems } = parseTestPrompt(FULL);
  expect(problems).toEqual([]);
  expect(task).toMatchObject({
    id: "WEB-007",
    title: "Export orders as CSV",
    size: "S",
    priority: "high",
    reviewLevel: 1,
    dependencies: [
      { id: "WEB-003", soft: false, line: 16 },
      { id: "PAY-002", area: "billing", line: 18 },
    ],
    fileScope: ["src/export/**", "docs/orders.md"],
    steps: [
      { number: "0", name: "Build the writer", items: ["Quote cells that contain commas", "and line breaks"] },
      { number: "2A", name: "Ship", items: [] },
    ],
    criteria: ["It opens in a spreadsheet", "No new warnings"],
  });
});

test.each([
  ["a BOM", (text) => `\uFEFF${text}`],
  ["CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["old Mac line endings", (text) => text.replaceAll("\n", "\r")],
  ["every line indented", (text) => text.replace(/^(?=.)/gm, "    ")],
  ["trailing spaces", (text) => text.replace(/(?<=.)$/gm, "  ")],
  ["star bullets", (text) => text.replace(/^( *)- /gm, "$1* ")],
  ["headings in capitals", (text) => text.replace(/^## .*/gm, (line) => line.toUpperCase())],
  ["second-level steps", (text) => text.replaceAll("### Step", "## Step")],
  ["boxes typed without a space", (text) => text.replaceAll("[ ] ", "[] ")],
  ["no-break spaces in headings", (text) => text.replace(/^(#+) /gm, "$1\u00a0")],
  ["no space after the hashes", (text) => text.replace(/^(#+) /gm, "$1")],
])("a file with %s reads like the clean one", (_name, change) => {
  expect(parseTestPrompt(change(FULL))).toEqual(parseTestPrompt(FULL));
});

test.each([
  ["# Task: WEB-007 - Export", "Export"],
  ["# WEB-007 — Export", "Export"],
  ["# web-007: Export", "Export"],
  ["# Backlog\n\n# Task: WEB-007 — Export", "Export"],
  ["---\nowner: sales\n---\n# Task: WEB-007 — Export", "Export"],
  ["Task: WEB-007 — Export\n===", "Export"],
  ["# UTF-8 export", "UTF-8 export"],
  ["", "csv"],
])("the heading %j gives the title", (heading, title) => {
  expect(parseTestPrompt(`${heading}\n\n- [ ] Write it\n`)).toMatchObject({
    task: { id: "WEB-007", title },
    problems: [],
  });
});

test.each([
  ["**Size**: large", { size: "L" }],
  ["Size: S", { size: "S" }],
  ["- **Size:** S", { size: "S" }],
  ["| Field | Value |\n|---|---|\n| **Size** | S |", { size: "S" }],
  ["**Size:** S\n---", { size: "S" }],
  ["**Review Level:** 0", { reviewLevel: 0 }],
  ["## Review Level\n\n3 (Full)", { reviewLevel: 3 }],
  ["## Notes\n\nReview level 1 is enough here.", { reviewLevel: 1 }],
  ["**Priority:** Critical\n**Complexity:** 7/10", { priority: "critical", complexity: 7 }],
  ["**Model:** `acme/big_one:high`", { model: "acme/big_one:high" }],
  ["**Exclusive:** Database, ports\n**Exclusive:** gpu", { exclusive: ["database", "ports", "gpu"] }],
  ["**Runs on:** macos", { runsOn: "macos" }],
  ["**Changes:** None (a report only)", { expectsChanges: false }],
  ["**Status: BLOCKED** until sign-off", { state: "blocked", reason: "Status: BLOCKED until sign-off" }],
  ["**Status:** blocked", { state: "blocked" }],
  ["Status: BLOCKED", { state: "blocked" }],
  ["**Status:** not blocked", { state: "open" }],
  ["<!--\n\n**Size:** S\n\n-->", { size: "M" }],
  ["> **Size:** S", { size: "M" }],
])("%j sets %j", (header, expected) => {
  expect(parseWithHeader(header)).toMatchObject({ task: expected, problems: [] });
});

test("a label in the prose of a mission is not a setting", () => {
  const { task } = parseWithHeader("## Mission\n\n**Model:** Order\n\n**Status:** Blocked orders are left out");
  expect([task.model, task.state]).toEqual([undefined, "open"]);
});

test("a value that is invalid is reported by line", () => {
  expect(parseWithHeader("**Size:** huge").problems).toMatchObject([{ line: 3, severity: "warning", task: "WEB-007" }]);
});

describe("steps", () => {
  test("a checklist without steps is one step", () => {
    const { task } = parseWithSteps("- [ ] One\n- [ ] Two\n\n## Acceptance Criteria\n\n- [ ] Works");
    expect(task.steps).toEqual([{ number: "1", name: "Do WEB-007", items: ["One", "Two"], scripts: [] }]);
  });

  test("a comment in indented code does not end a step", () => {
    const { task } = parseWithSteps("### Step 1: Build\n\nRun:\n\n    # build it\n    make\n\n- [ ] Done");
    expect(task.steps[0].items).toEqual(["Done"]);
  });

  test("scripts are kept only for the shell agent, which needs no review", () => {
    const steps = "### Step 1: Run\n\n```sh\necho a\n```\n\n```js\nb()\n```";
    expect(parseWithSteps(steps).task.steps[0].scripts).toEqual([]);
    const { task } = parseWithSteps(steps, "**Agent:** shell");
    expect(task).toMatchObject({ agent: "shell", reviewLevel: 0, steps: [{ scripts: ["echo a"] }] });
  });
});

test.each([
  ["an empty file", parseTestPrompt(""), /nothing to do/],
  ["only prose", parseWithSteps("Make it good."), /nothing to do/],
  ["a shell task without commands", parseWithHeader("**Agent:** shell"), /nothing to run/],
  ["no ID", parseTestPrompt("# Export\n\n- [ ] Do it", "export-it"), /no ID/],
  ["an open fence", parseWithSteps("### Step 1: A\n\n```\n\n### Step 2: B"), /never closed/],
  ["two segments", parseWithSteps("### Step 1: A\n#### Segment: api\n#### Segment: web"), /WEB-007 spans.*api, web/],
  ["a segment graph", parseWithHeader("## Segment DAG\n\nRepos:\n- api\n\nEdges:\n- api -> web"), /spans.*api, web/],
  ["UTF-16", parseTestPrompt(Buffer.from(FULL, "utf16le").toString()), /not UTF-8/],
  ["too much text", parseTestPrompt("x".repeat(600_000)), /limit of 500 kB/],
  ["too many lines", parseTestPrompt("- [ ] x\n".repeat(6000)), /limit of 5000 lines/],
  ["deep quotes", parseTestPrompt(`${"> ".repeat(5000)}x`), /nested past/],
  ["deep lists", parseTestPrompt(`${"- ".repeat(5000)}x`), /nested past/],
  ["an endless range", parseWithHeader("**Depends on:** A-1…A-999999"), /over the limit/],
])("%s is an error", (_name, parsed, message) => {
  expect(listErrorMessages(parsed)).toEqual([expect.stringMatching(message)]);
});
