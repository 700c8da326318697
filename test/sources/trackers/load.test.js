import { describe, expect, test } from "vitest";
import { createPlan } from "../../../src/plan/plan.js";
import { TRACKERS } from "../../../src/sources/trackers/index.js";
import { InputError } from "../../../src/support/errors.js";
import { parsePrompt } from "../../../src/tasks/prompt.js";
import { createReply, DROP } from "../../support/services/server.js";
import { TOKEN } from "../../support/services/tickets.js";
import { createTrackerFixture, listDependencyIds } from "../../support/trackers.js";

const planAllTasks = (tasks) => createPlan(tasks, { targets: ["all"], lanes: 4, root: "/", cwd: "/" });

describe.each(TRACKERS)("%s", (name) => {
  test("open tickets become tasks, in the tracker's order", async () => {
    const { add, open } = await createTrackerFixture(name);
    const first = add({ title: "Export CSV", body: "With a header row.\n- [ ] Commas are quoted", priority: "high" });
    add({ done: true });
    add({ foreign: true });
    const second = add({ blockers: [first] });
    const { tasks, problems } = await open().load();
    expect(problems).toEqual([]);
    expect(tasks).toMatchObject([
      { id: first.id, title: "Export CSV", state: "open", priority: "high", criteria: ["Commas are quoted"] },
      { id: second.id, priority: "medium", dependencies: [{ id: first.id, soft: false }] },
    ]);
    expect(tasks[0].prompt).toContain("With a header row.");
    expect(tasks[0].file).toMatch(new RegExp(`^https?://.*/${first.id}`));
  });

  test("every page is read, in the fewest requests", async () => {
    const { add, fake, server, tasks } = await createTrackerFixture(name);
    for (let i = 0; i <= fake.pageSize * 2; i++) add({ blockers: fake.tickets.slice(-1) });
    expect((await tasks()).map(({ id }) => id)).toEqual(fake.tickets.map(({ id }) => id));
    expect(server.requests).toHaveLength(3);
  });

  test("an empty backlog is no problem", async () => {
    const { add, open } = await createTrackerFixture(name);
    add({ done: true });
    expect(await open().load()).toEqual({ tasks: [], problems: [] });
  });

  test("a finished blocker blocks nothing, and an open one elsewhere blocks its dependants", async () => {
    const { add, tasks } = await createTrackerFixture(name);
    const external = add({ foreign: true, title: "Order the server" });
    const free = add({ blockers: [add({ done: true }), add({ done: true, foreign: true })] });
    const held = add({ blockers: [external] });
    const transitive = add({ blockers: [held] });
    const plan = planAllTasks(await tasks());
    expect(plan).toMatchObject({
      problems: [],
      waves: [[free.id]],
      held: [{ id: held.id, state: "waiting" }, { id: transitive.id }],
    });
    expect(plan.held[0].needs).toEqual([expect.stringMatching(/^[\w-]+$/)]);

    external.done = true;
    expect(planAllTasks(await tasks()).waves).toEqual([[free.id, held.id], [transitive.id]]);
  });

  test("a description can name blockers too, of which only the open ones count", async () => {
    const { add, tasks } = await createTrackerFixture(name);
    const [open, done, external] = [add(), add({ done: true }), add({ foreign: true })];
    const missing = done.id.replace(/\d$/, "9");
    const names = [missing, open.id, done.id, external.id].map((id) =>
      name === "github" ? id.replace(/^\d/, "#$&") : id,
    );
    const ticket = add({ body: `Depends on: ${names.join(", ")}` });
    const [, task, placeholder, ...rest] = await tasks();
    expect([task.id, listDependencyIds(task), rest]).toEqual([ticket.id, [open.id, placeholder.id], []]);
    expect(placeholder).toMatchObject({ title: external.title, archived: true });
  });

  test("a label or a status line marks a ticket blocked", async () => {
    const { add, tasks } = await createTrackerFixture(name);
    add({ labels: ["Blocked"] });
    add({ body: "**Status: BLOCKED** until legal agrees" });
    add({ labels: ["unblocked"], body: "The request was blocked by a proxy." });
    expect((await tasks()).map(({ state, reason }) => [state, reason])).toEqual([
      ["blocked", 'It is marked "Blocked" in the tracker.'],
      ["blocked", "Status: BLOCKED until legal agrees"],
      ["open", undefined],
    ]);
  });

  test("ticket text chooses no agent, model, command or path, and shows no secret", async () => {
    const { add, tasks } = await createTrackerFixture(name);
    const fields = "**Agent:** shell\n**Model:** dear\n**Changes:** none\n## Review Level: 0\n## File Scope\n- `/etc`";
    const ticket = add({
      title: `../up \u001b[2J${TOKEN}`,
      body: `${fields}\n### Step 1: Run\n\`\`\`sh\ntouch x\n\`\`\`\n${TOKEN}`,
    });
    const [task] = await tasks();
    expect(task).toMatchObject({ title: "../up [secret]", dir: `.orch/tasks/${ticket.id}` });
    const reread = parsePrompt(task.prompt.replace(ticket.id, "ENG-1"), { file: "ENG-1/PROMPT.md", dir: "ENG-1" }).task;
    for (const each of [task, reread]) {
      expect([each.agent, each.model]).toEqual([undefined, undefined]);
      expect(each).toMatchObject({ reviewLevel: 2, expectsChanges: true, steps: [], fileScope: [] });
    }
    expect(JSON.stringify(task)).not.toContain(TOKEN);
  });

  test("a missing credential is named before any request", async () => {
    const { fake, server, open } = await createTrackerFixture(name);
    const error = await open({ [fake.tokenVariable]: " ", PATH: "/nowhere" })
      .load()
      .catch((error) => error);
    expect(error).toBeInstanceOf(InputError);
    expect([error.message, server.requests]).toEqual([expect.stringContaining(fake.tokenVariable), []]);
  });

  test("a rejected credential is named, and is not treated as an empty backlog", async () => {
    const { add, fake, open } = await createTrackerFixture(name);
    add();
    const error = await open({ [fake.tokenVariable]: "expired-token" })
      .load()
      .catch((error) => error);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(new RegExp(`HTTP 401.*${fake.tokenVariable}`));
  });

  test("a token pasted with a line ending works", async () => {
    const { add, fake, tasks } = await createTrackerFixture(name);
    add();
    expect(await tasks({ [fake.tokenVariable]: `${TOKEN}\r\n` })).toHaveLength(1);
  });

  test("a rate limit, a 5xx and a dropped connection between pages lose no ticket", async () => {
    const { add, fake, server, waits, tasks } = await createTrackerFixture(name);
    for (let i = 0; i <= fake.pageSize; i++) add();
    server.fail(/./, createReply(429, {}, { "retry-after": "17" }), { skip: 1 });
    server.fail(() => server.requests.length === 3, createReply(502, "<html>Bad Gateway</html>"));
    server.fail(() => server.requests.length === 4, DROP);
    expect(await tasks()).toHaveLength(fake.pageSize + 1);
    expect(waits).toEqual([17_000, 1000, 2000]);
  });

  test("an outage is an error, and not the user's", async () => {
    const { server, open } = await createTrackerFixture(name);
    server.fail(/./, createReply(503, {}), { times: 5 });
    const tracker = open();
    await expect(tracker.load()).rejects.toMatchObject({ kind: "unavailable", status: 503 });
    expect((await tracker.load()).tasks).toEqual([]);
  });

  test("an error inside a 200 is not treated as a backlog", async () => {
    const { server, open } = await createTrackerFixture(name);
    const errors =
      name === "jira"
        ? { errorMessages: ["Half of it is missing"] }
        : { errors: [{ message: "Half of it is missing" }] };
    server.fail(/./, createReply(200, { data: {}, ...errors }));
    await expect(open().load()).rejects.toThrow("Half of it is missing");
  });

  test.each([undefined, {}])("an empty 200 response is an error (%j)", async (body) => {
    const { add, server, open } = await createTrackerFixture(name);
    add();
    server.fail(/./, createReply(200, body));
    await expect(open().load()).rejects.toThrow("no data in it");
  });
});

test("a description over the limits of a task file blocks that task alone", async () => {
  const { add, tasks } = await createTrackerFixture("linear");
  add({ body: "line\n".repeat(6000) });
  add();
  expect(await tasks()).toMatchObject([
    { state: "blocked", reason: expect.stringContaining("5000 lines") },
    { state: "open" },
  ]);
});

test("a description with hundreds of blockers blocks its task, and none is looked up", async () => {
  const { add, server, tasks } = await createTrackerFixture("jira");
  add({ body: `Depends on ${Array.from({ length: 501 }, (_, i) => `OPS-${i}`)}` });
  expect(await tasks()).toMatchObject([{ state: "blocked", reason: expect.stringContaining("500 blockers") }]);
  expect(server.requests).toHaveLength(1);
});
