import { expect, test } from "vitest";
import { parsePrompt } from "../../src/tasks/prompt.ts";

const parseDependencies = (body) =>
  parsePrompt(`# Task: X-1 — Try\n\n${body}\n\n### Step 1: Do\n\n- [ ] T-99 is no dependency\n`, {
    file: "f",
    dir: "X-1",
  });
const formatDependencies = (body) =>
  parseDependencies(body)
    .task.dependencies.map(({ id, soft }) => id + (soft ? "?" : ""))
    .join(" ");

test.each([
  ["- T-1", "T-1"],
  ["T-1\nt-2", "T-1 T-2"],
  ["T-1\n---", "T-1"],
  ["1. **Task:** T-1 (builds on T-5)", "T-1"],
  ["- [ ] `T-1`", "T-1"],
  ["- Depends on: T-1, T-2 and T-3, which T-4 extends", "T-1 T-2 T-3"],
  ["- **T-1** (schema) + **T-2** (routes) — both needed", "T-1 T-2"],
  ["- T-1 — T-2 is unrelated", "T-1"],
  ["- T-1/T-2", "T-1 T-2"],
  ["- T-1 / T-2", "T-1 T-2"],
  ["- [T-1](../T-1-login/PROMPT.md)", "T-1"],
  ["- T-1-add-login, web/T-2", "T-1 T-2"],
  ["- TASK-1", "TASK-1"],
  ["- T-008…T-011", "T-008 T-009 T-010 T-011"],
  ["- T-1 through T-3", "T-1 T-2 T-3"],
  ["- T-01..03", "T-01 T-02 T-03"],
  ["| ID | Why |\n|---|---|\n| T-1 | like T-2 |", "T-1"],
  ["- T-1 has to land first, unlike\n  T-2", "T-1"],
  ["This is much the same as\nT-2 in spirit.", ""],
  ["- T-1 (none of its tests run yet)", "T-1"],
  ["- None. Independent of T-3", ""],
  ["**None** — see also:\n\n- T-3 (shipped)", ""],
  ["- **External:** T-3 is deployed\n- T-4", "T-4"],
  ["- **External:**\n  - T-3\n- T-4", "T-4"],
  ["- T-1\n\n**Blocks:**\n\n- T-3", "T-1"],
  ["### Required\n- T-1\n### Optional\n- T-2", "T-1 T-2?"],
  ["- Can run beside T-3", ""],
  ["- ~~T-3~~", ""],
  ["```\n- T-3\n```", ""],
  ["- **Soft dependency on T-1** — nicer after it", "T-1?"],
  ["- T-1 (optional), T-2", "T-1? T-2"],
  ["- T-1 — soft: either order works", "T-1?"],
  ["- T-1 (soft delete)\n- T-2 — adds an optional flag", "T-1 T-2"],
  ["- T-1 — adds a field, optional.", "T-1"],
  ["- T-1 (soft)\n- T-1", "T-1"],
  ["- **Task:** `probe`", "probe"],
])("the section %j declares %j", (section, expected) => {
  expect(formatDependencies(`## Dependencies\n\n${section}`)).toBe(expected);
});

test.each([
  ["**Depends on:** T-1, T-2", "T-1 T-2"],
  ["**Size:** S **Depends on:** T-1", "T-1"],
  ["**Depends on:** none, unlike T-1", ""],
  ["**Dependencies:**\n\n- T-1\n- T-2\n\nSee also:\n\n- T-3", "T-1 T-2"],
  ["## Dependencies: T-1", "T-1"],
  ["Dependencies\n------------\n\n- T-1", "T-1"],
  ["## 3. Dependencies (must land first)\n\n- T-1", "T-1"],
])("%j declares %j", (body, expected) => {
  expect(formatDependencies(body)).toBe(expected);
});

test("an ID that is only mentioned is kept for lint", () => {
  expect(parseDependencies("## Dependencies\n\n- Best done after T-3").mentions).toEqual([{ id: "T-3", line: 5 }]);
});

test("an entry labelled as a task that names none is reported", () => {
  expect(parseDependencies("## Dependencies\n\n- **Task:** the login work").problems).toMatchObject([
    { line: 5, severity: "warning" },
  ]);
});
