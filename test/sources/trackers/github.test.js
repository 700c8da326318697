import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTestEnvironment } from "../../support/environment.js";
import { createReply } from "../../support/services/server.js";
import { TOKEN } from "../../support/services/tickets.js";
import { createDraft, createTrackerFixture, listDependencyIds } from "../../support/trackers.js";

test("only issues with the chosen label are tasks, and a label that does not exist is reported", async () => {
  const { add, open } = await createTrackerFixture("github", { label: "agent" });
  add({ blockers: [add({ unlabelled: true })] });
  expect((await open({}, { label: "agent" }).load()).tasks).toMatchObject([{ id: "2" }, { id: "1", archived: true }]);
  expect(await open().load()).toMatchObject({
    tasks: [],
    problems: [{ message: expect.stringContaining('no label "orch"') }],
  });
});

test("the repository is the one at origin, if that is on GitHub", async () => {
  const { add, open } = await createTrackerFixture("github");
  add();
  const loadFromOrigin = (site) => open({ GH_REPO: "" }, { origin: async () => site }).load();
  expect((await loadFromOrigin({ kind: "github", host: "github.com", owner: "shop", repo: "web" })).tasks).toHaveLength(
    1,
  );
  await expect(loadFromOrigin({ kind: "gitlab" })).rejects.toThrow("Set GH_REPO");
});

test("the token may come from GITHUB_TOKEN, or from gh", async () => {
  const { add, tasks } = await createTrackerFixture("github");
  add();
  expect(await tasks({ GH_TOKEN: "", GITHUB_TOKEN: TOKEN })).toHaveLength(1);
  const { bin } = createTestEnvironment();
  writeFileSync(join(bin, "gh"), `#!/bin/sh\n[ "$*" = "auth token --hostname github.com" ] && echo ${TOKEN}`, {
    mode: 0o755,
  });
  expect(await tasks({ GH_TOKEN: "", PATH: bin })).toHaveLength(1);
});

test.each([
  [createReply(403, { message: "You have exceeded a secondary rate limit." }), 60_000],
  [
    createReply(
      403,
      { message: "API rate limit exceeded" },
      { "x-ratelimit-remaining": "0", "x-ratelimit-reset": "1" },
    ),
    0,
  ],
  [createReply(200, { errors: [{ type: "RATE_LIMITED" }] }, { "retry-after": "3" }), 3000],
])("a rate limit that is no 429 is retried after a delay (%#)", async (response, expectedDelayMs) => {
  const { add, server, waits, tasks } = await createTrackerFixture("github");
  add();
  server.fail("Open", response);
  expect([(await tasks()).length, waits]).toEqual([1, [expectedDelayMs]]);
});

test("a server without issue dependencies keeps them in descriptions", async () => {
  const { fake, server, open, tasks } = await createTrackerFixture("github", { old: true, hasLabel: false });
  const env = { GITHUB_API_URL: `${server.url}/api/v3` };
  await open(env).create([createDraft("a"), createDraft("b", { dependsOn: ["a"] })]);
  expect(fake.tickets[1].body).toContain("Depends on: #1");
  expect((await tasks(env)).map(listDependencyIds)).toEqual([[], ["1"]]);
});

test("a blocker in a repository that the token may not see blocks its task", async () => {
  const { add, tasks } = await createTrackerFixture("github");
  add({ body: "Blocked by https://github.com/shop/secret/issues/4" });
  expect(listDependencyIds((await tasks())[0])).toEqual(["shop_secret_4"]);
});

test("a bare number is no reference", async () => {
  const { add, tasks } = await createTrackerFixture("github");
  add();
  add({ body: "Depends on 1 decision" });
  expect((await tasks()).flatMap(listDependencyIds)).toEqual([]);
});

test("a failed look-up does not free a task", async () => {
  const { add, server, tasks } = await createTrackerFixture("github");
  add({ body: "Depends on #9" });
  server.fail(
    "LookUp",
    createReply(200, { data: { at0: null }, errors: [{ type: "INTERNAL", message: "Timed out" }] }),
  );
  await expect(tasks()).rejects.toThrow("Timed out");
});
