import { describe, expect, test } from "vitest";
import { TRACKERS } from "../../../src/sources/trackers/index.js";
import { createReply, DROP } from "../../support/services/server.js";
import { TOKEN } from "../../support/services/tickets.js";
import { createDraft, createTrackerFixture, listDependencyIds } from "../../support/trackers.js";

const MERGE = { commit: "0123abc", url: "https://example.invalid/pull/7" };
const MERGE_COMMENT = "Orchard merged this as 0123abc in https://example.invalid/pull/7";
const CHAIN = [createDraft("c", { dependsOn: ["a", "b"] }), createDraft("b", { dependsOn: ["a"] }), createDraft("a")];
const EXPECTED_GRAPH = [["Do a"], ["Do b", "Do a"], ["Do c", "Do a", "Do b"]];

const getBlockerGraph = ({ tickets }) =>
  tickets.map((ticket) => [ticket, ...ticket.blockers].map(({ title }) => title));
/** Simulates a crash: the client sends no request after a 401. */
const FATAL = createReply(401, {});

describe.each(TRACKERS)("%s", (name) => {
  test("a merge finishes its ticket alone, with one comment even if it is repeated", async () => {
    const { add, open, tasks } = await createTrackerFixture(name);
    const [ticket, other] = [add({ comments: Array(260).fill("Earlier talk") }), add()];
    const [task] = await tasks();
    await open().merged(task, MERGE);
    await open().merged(task, MERGE);
    expect([ticket.done, ticket.comments.slice(260), other.done, other.comments]).toEqual([
      true,
      [MERGE_COMMENT],
      false,
      [],
    ]);
    expect(ticket.status ?? "Done").toBe("Done");
  });

  describe.each([true, false])("where the write took effect: %s", (applied) => {
    test.each(["comment", "finish"])("a merge survives a 5xx, and a crash, at its %s", async (call) => {
      const { add, fake, server, open } = await createTrackerFixture(name);
      const [first, second] = [add(), add()];
      server.fail(fake.calls[call], createReply(502, {}), { applied });
      await open().merged(first, MERGE);

      server.fail(fake.calls[call], FATAL, { applied });
      await expect(open().merged(second, MERGE)).rejects.toThrow("401");
      await open().merged(second, MERGE);
      for (const ticket of [first, second]) expect(ticket).toMatchObject({ done: true, comments: [MERGE_COMMENT] });
    });

    test.each(["create", "link"])("no response to a %s makes no duplicate", async (call) => {
      const { fake, server, open } = await createTrackerFixture(name, { lagging: true });
      server.fail(fake.calls[call], DROP, { applied });
      server.fail(fake.calls[call], createReply(500, {}), { applied, skip: 1 });
      await open().create(CHAIN);
      expect(getBlockerGraph(fake)).toEqual(EXPECTED_GRAPH);
    });

    test.each(["create", "link"])("after a crash at a %s, a second run resumes", async (call) => {
      const { fake, server, open } = await createTrackerFixture(name, { lagging: true });
      server.fail(fake.calls[call], FATAL, { applied, skip: 1 });
      await expect(open().create(CHAIN)).rejects.toThrow("401");
      const created = await open().create(CHAIN);
      expect(getBlockerGraph(fake)).toEqual(EXPECTED_GRAPH);
      expect(created.map(({ id }) => id)).toEqual(fake.tickets.map(({ id }) => id).reverse());
    });
  });

  test("a ticket that may not be commented on is finished anyway", async () => {
    const { add, fake, server, open } = await createTrackerFixture(name);
    const ticket = add();
    server.fail(fake.calls.comment, createReply(403, {}));
    await open().merged(ticket, MERGE);
    expect(ticket.done).toBe(true);
  });

  test("created tickets come back as the tasks that were drafted", async () => {
    const { add, fake, open, tasks } = await createTrackerFixture(name);
    const old = add();
    const created = await open().create([
      createDraft("ui", {
        dependsOn: ["api", old.id],
        criteria: ["Shows <b> & totals"],
        steps: ["Draw it"],
        priority: "low",
      }),
      createDraft("api", {
        title: `Use\n${"long ".repeat(60)}`,
        description: `Key: ${TOKEN}`,
        priority: "critical",
        complexity: 7,
      }),
    ]);
    const [, api, ui] = await tasks();
    expect(created).toEqual([ui, api].map(({ id, file }, i) => ({ key: ["ui", "api"][i], id, url: file })));
    expect(ui).toMatchObject({ title: "Do ui", priority: "low", criteria: ["Shows <b> & totals"] });
    expect([listDependencyIds(ui), ui.prompt]).toEqual([[api.id, old.id], expect.stringContaining("1. Draw it")]);
    expect(api).toMatchObject({ priority: "critical", complexity: 7 });
    expect(JSON.stringify(fake.tickets)).not.toContain(TOKEN);
  });

  test("dependencies hold where the tracker will not link tickets", async () => {
    const { fake, server, open, tasks } = await createTrackerFixture(name);
    server.fail(fake.calls.link, createReply(402, {}), { times: 99 });
    const [c, b, a] = (await open().create(CHAIN)).map(({ id }) => id);
    expect((await tasks()).map((task) => [task.id, ...listDependencyIds(task)])).toEqual([[a], [b, a], [c, a, b]]);
  });

  test("a different draft with the same title is a new ticket", async () => {
    const { fake, open } = await createTrackerFixture(name);
    await open().create([createDraft("a")]);
    await open().create([createDraft("a", { description: "Something else." })]);
    expect(fake.tickets).toHaveLength(2);
  });
});

test.each([
  ["a dependency cycle", [createDraft("a", { dependsOn: ["b"] }), createDraft("b", { dependsOn: ["a"] })]],
  ["neither a new task nor a ticket", [createDraft("a"), createDraft("b", { dependsOn: ["typo"] })]],
  ["have the same key: a", [createDraft("a"), createDraft("a", { title: "Again" })]],
])("drafts that cannot all be created create nothing: %s", async (message, drafts) => {
  const { server, open } = await createTrackerFixture("linear");
  await expect(open().create(drafts)).rejects.toThrow(message);
  expect(server.requests).toEqual([]);
});

test("a description that leaves a code fence open hides no criteria or dependencies", async () => {
  const { server, open, tasks } = await createTrackerFixture("linear");
  server.fail("Link", createReply(403, {}));
  await open().create([
    createDraft("a"),
    createDraft("b", { description: "```js\nx", criteria: ["Works"], dependsOn: ["a"] }),
  ]);
  expect((await tasks())[1]).toMatchObject({ criteria: ["Works"], dependencies: [{ id: "ENG-1" }] });
});
