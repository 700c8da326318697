import { expect, test } from "vitest";
import { SOURCE_NAMES } from "../../../src/batch/landing/source-names.js";
import { parseLoopArguments } from "../../../src/commands/loop/arguments.js";
import { BlockedTaskStore, parseBlockedEntries } from "../../../src/landing/pull-request/blocked-task-store.js";
import {
  createTaskBranchName,
  formatTitle,
  isApprovalOnly,
  quoteText,
} from "../../../src/landing/pull-request/templates.js";
import { evaluateStatus } from "../../../src/landing/pull-request/verdict.js";
import { createScratchRepository } from "../../support/environment.js";

test.each([
  [{ skip: ["ENG-12,ENG-19"], unblock: "0.1.3", source: "linear" }],
  [{ settings: ["skip=ENG-12,ENG-19", "source=linear", "unblock=0.1.3"] }],
  [{ settings: ["Skip=ENG-12,", "ENG-19,", "source", "=", "Linear", "unblock=0.1.3"] }],
  [{ settings: ["skip=ENG-19 unblock=0.1.3 source=linear"], skip: ["ENG-12"], source: "linear" }],
])("%j are the same choices", (args) => {
  expect(parseLoopArguments(args)).toEqual({ skip: ["ENG-12", "ENG-19"], unblock: ["0.1.3"], source: "linear" });
});

test.each([
  [["ENG-12"], 'understand "ENG-12"'],
  [["skip=", "source=jira"], 'understand "skip="'],
  [["source=jira", "source=linear"], "jira and linear"],
])("%j is refused", (settings, message) => {
  expect(() => parseLoopArguments({ settings })).toThrow(message);
});

test.each([
  ["Añadir el menú", "task/T-1-anadir-el-menu"],
  ["../../x; $(rm) --force.lock", "task/T-1-x-rm-force-lock"],
  ["日本語", "task/T-1"],
  ["abc ".repeat(50), `task/T-1${"-abc".repeat(10)}`],
])("the branch for %j is %s", (title, branch) => {
  expect(createTaskBranchName("T-1", title)).toBe(branch);
});

test("text from a ticket or an agent triggers no host commands", () => {
  expect(formatTitle("T-1", "Tidy [skip ci]\nup")).toBe("Task T-1: Tidy (skip ci) up");
  const text = quoteText("/merge\r\n@all fixes #3 ![x](y), mail a@b.example");
  expect(text.replaceAll("\u200b", "|")).toBe("> /merge\n> @|all fix|es #3 !|[x](y), mail a@b.example");
});

test("an approval comment requests no rework", () => {
  expect(["LGTM!", "Looks good to me, thanks 👍", "", "LGTM, but rename x"].map(isApprovalOnly)).toEqual([
    true,
    true,
    true,
    false,
  ]);
});

const createCheck = (state, required = false) => ({ name: "build", state, required });

test.each([
  ["no checks", [], "ready", false, "ready"],
  ["no checks just after a push", [], "ready", true, "wait"],
  ["a required check passed just after a push", [createCheck("passed", true)], "ready", true, "ready"],
  ["a red check where none is required", [createCheck("failed")], "ready", false, "failed"],
  [
    "a red optional check beside a required one",
    [createCheck("failed"), createCheck("passed", true)],
    "ready",
    false,
    "ready",
  ],
  ["a block while a check runs", [createCheck("pending", true)], "needs-user", false, "wait"],
  ["a conflict, on which no check will run", [createCheck("pending", true)], "behind", false, "behind"],
  ["a check that waits for someone", [createCheck("needs-user")], "ready", false, "needs-user"],
  ["unknown mergeability", [createCheck("passed")], "computing", false, "wait"],
])("the verdict on %s", (_name, checks, kind, early, verdict) => {
  expect(evaluateStatus({ checks, mergeability: { kind } }, early).kind).toBe(verdict);
});

test("the blocked list accepts comments and trailing commas, and a parse error has its line number", () => {
  expect(parseBlockedEntries('[\r\n  // why\r\n  { "task_id": 7, "reason": "x" },\r\n]')).toEqual([
    { task_id: "7", reason: "x" },
  ]);
  expect(parseBlockedEntries("\n")).toEqual([]);
  expect(() => parseBlockedEntries('[\n{ "task_id": "A" }\n{ "task_id": "B" }]')).toThrow("blocked-tasks.json:3");
  expect(() => parseBlockedEntries('[\n{ "task_id": 1.10 }]')).toThrow(/json:2 .*quotes/);
});

test("an entry blocks its task unless it plainly belongs to another source", () => {
  const entries = ["linear", "jira", "Lienar ", undefined].map((source, id) => ({ task_id: `${id}`, source }));
  const { root } = createScratchRepository({ ".taskloop/blocked-tasks.json": `\ufeff${JSON.stringify(entries)}` });
  const tasks = entries.map(({ task_id }) => ({ id: task_id, state: "open" }));
  const states = new BlockedTaskStore(root, "linear", SOURCE_NAMES).apply(tasks).map(({ state }) => state);
  expect(states).toEqual(["blocked", "open", "blocked", "blocked"]);
});
