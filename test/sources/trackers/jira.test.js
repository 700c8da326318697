import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fromAdf, toAdf } from "../../../src/sources/trackers/adf.js";
import { createReply } from "../../support/services/server.js";
import { createDraft, createTrackerFixture, listDependencyIds } from "../../support/trackers.js";

const MERGE = { commit: "0123abc" };
const createText = (words, ...marks) => ({ type: "text", text: words, marks });
const createNode = (type, content, attrs) => ({ type, attrs, content });
const createParagraph = (...content) => createNode("paragraph", content);

test("a short page is not the last", async () => {
  const { add, server, tasks } = await createTrackerFixture("jira");
  add();
  server.fail("/jql", createReply(200, { issues: [], nextPageToken: "at:0" }));
  expect(await tasks()).toHaveLength(1);
});

test("a bad token is noticed where anonymous callers can see the project", async () => {
  const { server, tasks } = await createTrackerFixture("jira");
  server.fail("/jql", createReply(200, { issues: [] }, { "x-seraph-loginreason": "AUTHENTICATED_FAILED" }));
  await expect(tasks()).rejects.toThrow("Check JIRA_EMAIL and JIRA_API_TOKEN");
});

test("a project with no issues at all is reported", async () => {
  const { add, open } = await createTrackerFixture("jira");
  add();
  const { problems } = await open({ JIRA_PROJECT_KEY: "egn" }).load();
  expect(problems).toMatchObject([
    { severity: "warning", message: expect.stringContaining("no issues at all in EGN") },
  ]);
});

test("JIRA_JQL chooses the backlog, which never holds finished issues or epics", async () => {
  const { add, tasks } = await createTrackerFixture("jira");
  const [expected] = [{}, { done: true }, { epic: true }].map((fields) => add({ labels: ["bot"], ...fields }));
  add();
  expect(await tasks({ JIRA_JQL: 'project = "ENG" AND labels = bot' })).toMatchObject([{ id: expected.id }]);
  await expect(tasks({ JIRA_JQL: "nonsense" })).rejects.toThrow("Error in the JQL Query");
});

test("a link counts by its direction and its words", async () => {
  const { add, tasks } = await createTrackerFixture("jira");
  const [a, b, c] = [add(), add(), add({ status: "Blocked" })].map(({ id }) => ({ key: id, fields: {} }));
  const depends = { name: "Dependency", inward: "is depended on by", outward: "depends on" };
  const blocks = { name: "Blocks", inward: "is blocked by", outward: "blocks" };
  add({
    links: [
      { type: blocks, outwardIssue: a },
      { type: depends, outwardIssue: b },
      { type: depends, inwardIssue: c },
    ],
  });
  const loaded = await tasks();
  expect([loaded[2].state, listDependencyIds(loaded[3])]).toEqual(["blocked", [b.key]]);
});

test("done is reached through intermediate statuses, and never as Won't Do", async () => {
  const workflow = {
    "To Do": ["Won't Do", "Blocked", "In Progress"],
    "In Progress": ["To Do", "Review"],
    Review: ["Shipped"],
  };
  const { add, open } = await createTrackerFixture("jira", { workflow });
  const [shipped, reviewed] = [add(), add()];
  await open().merged(shipped, MERGE);
  await open({ JIRA_DONE_STATUS: "review" }).merged(reviewed, MERGE);
  expect([shipped.status, reviewed.status]).toEqual(["Shipped", "Review"]);
});

test("an issue in JIRA_DONE_STATUS is finished, though Jira counts it as in progress", async () => {
  const { add, tasks } = await createTrackerFixture("jira");
  const next = add({ blockers: [add({ status: "In QA" })] });
  expect(await tasks({ JIRA_DONE_STATUS: "In QA" })).toMatchObject([{ id: next.id, dependencies: [] }]);
});

test("a workflow with no way to done is an error", async () => {
  const { add, open } = await createTrackerFixture("jira", { workflow: { "To Do": ["Won't Do"] } });
  const ticket = add();
  await expect(open().merged(ticket, MERGE)).rejects.toThrow("cannot move ENG-1 from To Do");
  expect(ticket.done).toBe(false);
});

test("a project without priorities takes new issues", async () => {
  const { fake, open } = await createTrackerFixture("jira", { priorities: false });
  await open().create([createDraft("a", { priority: "high" })]);
  expect(fake.tickets).toMatchObject([{ title: "Do a" }]);
});

test("rich text becomes Markdown", () => {
  const createListItem = (...content) => createNode("listItem", content);
  const createCell = (words) => createNode("tableCell", [createParagraph(createText(words))]);
  const document = createNode("doc", [
    createNode("heading", [createText("Goal")], { level: 2 }),
    createParagraph(
      createNode("mention", undefined, { text: "@Team" }),
      createText(" use "),
      createText("x()", { type: "code" }),
      createNode("hardBreak"),
      createText("spec", { type: "link", attrs: { href: "https://example.invalid" } }),
    ),
    createNode("orderedList", [
      createListItem(
        createParagraph(createText("One")),
        createNode("bulletList", [createListItem(createParagraph(createText("Inner")))]),
      ),
    ]),
    createNode("taskList", [createNode("taskItem", [createText("Tested")], { state: "DONE" })]),
    createNode("codeBlock", [createText("```")], { language: "md" }),
    createNode("table", [createNode("tableRow", [createCell("a"), createCell("b")])]),
    createNode("somethingNew", [createParagraph(createText("Kept"))]),
  ]);
  expect(fromAdf(document).split("\n\n")).toEqual([
    "## Goal",
    "@Team use `x()`\n[spec](https://example.invalid)",
    "1. One\n   - Inner",
    "- [x] Tested",
    "````md\n```\n````",
    "| a | b |",
    "Kept",
  ]);
});

test("text that is written reads back the same", async () => {
  const line = fc.oneof(fc.string(), fc.constantFrom("", "## Steps", "- [ ] Works", "```"));
  await fc.assert(
    fc.property(fc.array(line), (lines) => fromAdf(toAdf(lines.join("\n"))) === lines.join("\n")),
    { seed: 5 },
  );
});
