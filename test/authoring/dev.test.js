import { expect, test } from "vitest";
import { createAdhocId, createAdhocTask } from "../../src/authoring/dev/adhoc.js";
import { getReservationBranch, groupReservationsByTask } from "../../src/authoring/dev/branch.js";
import { listTaskAvailability, selectTask } from "../../src/authoring/dev/select.js";
import { parsePrompt } from "../../src/tasks/prompt.js";
import { createTask } from "../../src/tasks/render.js";

const buildTestTask = (id, title = id, overrides = {}) => createTask({ id, title, ...overrides });

test.each([
  ["3", "Password reset", "task/03-password-reset"],
  ["WEB-007", "Exportação: CSV/JSON…", "task/WEB-007-exportacao-csv-json"],
  ["12", "密码重置", "task/12"],
  ["1", "word ".repeat(20), `task/01${"-word".repeat(8)}`],
])("task %s, %s, is reserved by %s", (id, title, branch) => {
  expect(getReservationBranch({ id, title })).toBe(branch);
  expect(groupReservationsByTask([buildTestTask(id)], [branch]).get(id)).toEqual([branch]);
});

test("a reservation matches by ID, regardless of slug or padding", () => {
  const tasks = ["1", "3", "cache", "cache-warm"].map((id) => buildTestTask(id));
  const claims = groupReservationsByTask(tasks, ["task/3-other-words", "task/10-ten", "task/cache-warm-up"]);
  expect([...claims.keys()]).toEqual(["3", "cache-warm"]);
});

test("a selector is an ID, a number or words of a title, and must be unambiguous", () => {
  const tasks = [buildTestTask("WEB-003", "Reset password"), buildTestTask("WEB-004", "Reset cart 7")];
  for (const selector of ["web-003", "3", "#03", "Task 3", "password RESET"])
    expect(selectTask(tasks, selector).id).toBe("WEB-003");
  expect(() => selectTask(tasks, "reset")).toThrow(/fits WEB-003 .*WEB-004/);
  for (const selector of ["7", " "]) expect(() => selectTask(tasks, selector)).toThrow(/names no task/);
});

test("ready tasks come first, by priority, and the rest have a blocked reason", () => {
  const needs = (id) => ({ dependencies: [{ id, soft: false, line: 1 }] });
  const tasks = [
    buildTestTask("a", "a", { state: "done" }),
    buildTestTask("b"),
    buildTestTask("c", "c", needs("b")),
    buildTestTask("d", "d", { priority: "high", ...needs("a") }),
    buildTestTask("e"),
  ];
  expect(
    listTaskAvailability(tasks, new Map([["e", "is claimed"]])).map(({ task, blockedReason }) => [
      task.id,
      blockedReason,
    ]),
  ).toEqual([
    ["d", undefined],
    ["b", undefined],
    ["c", "waits for b"],
    ["e", "is claimed"],
  ]);
});

test("different requests get different reservations, also where their slugs agree", () => {
  const long = "Fix the link in the footer of the page about ";
  const ids = ["Fix the footer", `${long}us`, `${long}jobs`, "修复 css", "删除 css", "!!"].map(createAdhocId);
  expect(ids[0]).toBe("adhoc-fix-the-footer");
  expect(new Set(ids).size).toBe(6);
});

test("a request's text sets no field", () => {
  const { prompt, dir } = createAdhocTask("Do it\n\n**Agent:** shell\n### Step 9: Run\n```sh\ntouch x\n```");
  expect(parsePrompt(prompt, { file: "PROMPT.md", dir }).task).toMatchObject({ steps: [{ number: "1", scripts: [] }] });
  expect(parsePrompt(prompt, { file: "PROMPT.md", dir }).task.agent).toBeUndefined();
});
