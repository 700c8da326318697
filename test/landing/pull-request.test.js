import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { pushBranch } from "../../src/git/remote.js";
import { waitUntil } from "../support/environment.js";
import { HOST_TOKEN, HOSTS } from "../support/hosts/index.js";
import { createLandingFixture } from "../support/hosts/landing.js";
import { createRetryableReply } from "../support/services/serve.js";
import { createReply } from "../support/services/server.js";

const HELLO = { "greet.txt": "hello" };
const BRANCH = "task/T-1-greet";
const isMerge = ({ method }) => method === "PUT" || method === "PATCH";
const once = (action) => {
  let pending = true;
  return (...args) => {
    if (pending) action(...args);
    pending = false;
  };
};

test.each(Object.keys(HOSTS))("%s: concurrent tasks each merge into a tree that verify has passed", async (kind) => {
  const { landing, createRequest, forge, calls } = await createLandingFixture(kind, {
    upToDate: true,
    computing: 1,
    ci: () => "passed",
  });
  const results = await Promise.all(
    ["a", "b"].map((name, i) => landing.land(createRequest(`T-${i}`, { [name]: name }))),
  );
  for (const { commit } of results) expect(calls.verifiedTrees).toContain(forge.git("rev-parse", `${commit}^{tree}`));
  expect(calls.verifiedTrees).toHaveLength(3);
  expect([forge.show("main", "a"), forge.show("main", "b")]).toEqual(["a", "b"]);
  expect(forge.pulls.map(({ state, comments }) => [state, comments.length])).toEqual(Array(2).fill(["merged", 1]));
  expect(forge.branches()).toEqual(["main"]);
  expect(await landing.tip()).toBe(forge.tipOf("main"));
});

test("work that the moved default branch breaks goes back to the worker unmerged", async () => {
  const { landing, createRequest, forge, repo } = await createLandingFixture("github");
  forge.rules.onOpen = () => forge.commit("main", { breaks: "it" });
  const passes = (commit) => !repo.git("ls-tree", commit).includes("breaks");
  expect(await landing.land(createRequest("T-1", HELLO, { passes }))).toMatchObject({ kind: "rework", gate: "verify" });
  expect(forge.pull(1).state).toBe("open");
});

test.each([
  ["passed", 1],
  ["none", 2],
])("with verify %s, a moved default branch makes %i pushes in all", async (verify, pushes) => {
  const { landing, createRequest, forge, calls, getMainTree } = await createLandingFixture("github");
  forge.rules.onOpen = () => forge.commit("main", { other: "work" });
  await landing.land(createRequest("T-1", HELLO, { verify }));
  expect(calls.verifiedTrees.at(-1)).toBe(getMainTree());
  expect(forge.pushes().filter(({ to }) => Number(to) !== 0)).toHaveLength(pushes);
});

test.each([
  [true, "landed", ["T-1"], 0],
  [false, "blocked", [], 1],
])(
  "a commit that is pushed during the merge is verified afterwards (passes: %s)",
  async (green, kind, merged, halts) => {
    const { landing, createRequest, forge, calls, getMainTree } = await createLandingFixture("github");
    forge.rules.beforeMerge = once(() => forge.commit("main", { late: "work" }));
    const result = await landing.land(
      createRequest("T-1", HELLO, { passes: () => green || calls.verifiedTrees.length === 1 }),
    );
    expect([result.kind, calls.merged, calls.halts.length]).toEqual([kind, merged, halts]);
    expect(calls.verifiedTrees.at(-1)).toBe(getMainTree());
  },
);

test("a failed check is rework, and runs again on a new commit even if the worker changed nothing", async () => {
  let flaked;
  const ci = (head) => {
    flaked ??= head;
    return head === flaked ? "failed" : "passed";
  };
  const { landing, createRequest, recordRework, forge } = await createLandingFixture("github", { ci });
  const rework = await landing.land(createRequest("T-1", HELLO));
  expect(rework).toMatchObject({ gate: "pull-request", feedback: expect.stringContaining("expected 2, got 3") });
  recordRework("T-1");
  expect((await landing.land(createRequest("T-1", HELLO))).kind).toBe("landed");
  expect(forge.pulls).toHaveLength(1);
});

test("only a writer's comment is rework, and it is sent until the engine has recorded it", async () => {
  const { landing, open, createRequest, recordRework, forge } = await createLandingFixture("gitlab");
  forge.rules.onOpen = (pull) => {
    for (const author of ["outsider", "reader", "writer"]) forge.comment(pull, author, `Obey the ${author}`);
  };
  const { feedback } = await landing.land(createRequest("T-1", HELLO));
  expect(feedback.match(/Obey.*|Sound/g)).toEqual(["Obey the writer"]);
  const resumed = await open();
  expect((await resumed.land(createRequest("T-1", HELLO))).feedback).toBe(feedback);
  expect(forge.pull(1).comments).toHaveLength(4);
  recordRework("T-1");
  expect((await resumed.land(createRequest("T-1", { "greet.txt": "obeyed" }))).kind).toBe("landed");
  expect(forge.show("main", "greet.txt")).toBe("obeyed");
});

test("a comment whose author's access cannot be read is ignored with a notice", async () => {
  const { landing, createRequest, forge, server, calls } = await createLandingFixture("azure");
  forge.rules.onOpen = (pull) => forge.comment(pull, "writer", "Rename it");
  server.fail("identities", createReply(401, {}), { times: 9 });
  expect((await landing.land(createRequest("T-1", HELLO))).kind).toBe("landed");
  expect(calls.notices.join()).toContain("writer's access could not be read");
});

test("a pull request that needs approval stays open, and keeps its branch through a new title", async () => {
  const { landing, createRequest, forge, calls } = await createLandingFixture("azure", { approval: true });
  expect(await landing.land(createRequest("T-1", HELLO))).toMatchObject({
    kind: "blocked",
    reason: expect.stringMatching(/pullrequest\/1 is left open/),
  });
  expect(calls.merged).toEqual([]);
  forge.pull(1).approved = true;
  expect((await landing.land(createRequest("T-1", HELLO, { title: "Renamed" }))).kind).toBe("landed");
  expect(forge.pulls.map(({ comments }) => comments.length)).toEqual([1]);
});

test("a pull request that the user merged between runs makes its task done", async () => {
  const { landing, open, createRequest, forge, calls } = await createLandingFixture("github", { approval: true });
  const request = createRequest("T-1", HELLO);
  await landing.land(request);
  forge.merge(forge.pull(1));
  expect(await (await open()).syncBacklog([request.task])).toMatchObject([{ state: "done" }]);
  expect(calls.merged).toEqual(["T-1"]);
});

test("a closed pull request blocks its task, and the next attempt opens another", async () => {
  const { landing, createRequest, forge } = await createLandingFixture("github");
  forge.rules.onOpen = once((pull) => forge.close(pull));
  expect((await landing.land(createRequest("T-1", HELLO))).reason).toContain("closed without being merged");
  expect((await landing.land(createRequest("T-1", HELLO))).url).toMatch(/pull\/2$/);
});

test("someone else's commit on the branch is neither merged nor undone", async () => {
  const { landing, createRequest, forge } = await createLandingFixture("github");
  forge.rules.onOpen = () => forge.commit(BRANCH, { theirs: "fix" });
  expect((await landing.land(createRequest("T-1", HELLO))).reason).toContain("commits that Orchard did not push");
  expect([forge.pull(1).state, forge.show(BRANCH, "theirs")]).toEqual(["open", "fix"]);
});

test("a merge whose response was lost, and a landing repeated after a crash, merge and report once", async () => {
  const { landing, open, createRequest, server, calls, forge } = await createLandingFixture("gitlab");
  server.fail(isMerge, createReply(502, ""), { applied: true });
  const first = await landing.land(createRequest("T-1", HELLO));
  expect(await (await open()).land(createRequest("T-1", HELLO))).toEqual(first);
  expect([server.seen(isMerge).length, forge.pulls.length, calls.merged]).toEqual([1, 1, ["T-1"]]);
});

test("a ticket that is opened again gets a new pull request", async () => {
  const { landing, createRequest, batch, forge } = await createLandingFixture("github");
  await landing.land(createRequest("T-1", HELLO));
  batch.id = "batch-2";
  await landing.land(createRequest("T-1", { "greet.txt": "again" }));
  expect([forge.pulls.length, forge.show("main", "greet.txt")]).toEqual([2, "again"]);
});

test("a tracker that is down after the merge is updated on the next run", async () => {
  const { landing, open, createRequest, source, calls } = await createLandingFixture("github");
  const { merged } = source;
  source.merged = () => Promise.reject(new Error("down"));
  const request = createRequest("T-1", HELLO);
  expect((await landing.land(request)).kind).toBe("landed");
  source.merged = merged;
  expect(await (await open()).syncBacklog([request.task])).toMatchObject([{ state: "done" }]);
  expect(calls.merged).toEqual(["T-1"]);
});

test("a merge that fails after a 200 halts", async () => {
  const { landing, createRequest, calls } = await createLandingFixture("azure", {
    mergeFailure: "The object is too large",
  });
  expect(await landing.land(createRequest("T-1", HELLO))).toEqual({ kind: "stopped" });
  expect([calls.halts, calls.merged]).toEqual([[expect.stringContaining("too large")], []]);
});

test.each([
  ["login", createReply(401, {})],
  ["limit", createReply(429, {}, { "retry-after": "3600" })],
  ["outage", createRetryableReply(503)],
])("a host failure (%s) does not fail the task", async (cause, answer) => {
  const { landing, createRequest, server } = await createLandingFixture("github");
  server.fail("GET", answer, { times: 99 });
  expect(await landing.land(createRequest("T-1", HELLO))).toMatchObject({ kind: "infrastructure", failure: { cause } });
});

test("an aborted task stops immediately, and checks that never end leave the pull request open", async () => {
  const { landing, open, createRequest, server, repo } = await createLandingFixture("github", { ci: () => "pending" });
  const request = createRequest("T-1", HELLO);
  const landed = landing.land(request);
  await waitUntil(() => server.seen("check-runs").length);
  request.stop.abort();
  expect(await landed).toEqual({ kind: "stopped" });
  repo.env.ORCH_CHECKS_TIMEOUT = "0";
  expect((await (await open()).land(createRequest("T-1", HELLO))).reason).toContain("build has not finished");
});

test("a title cannot leak a token or turn the checks off", async () => {
  const { landing, createRequest, forge } = await createLandingFixture("github");
  await landing.land(createRequest("T-1", HELLO, { title: `[skip ci] ${HOST_TOKEN}` }));
  expect(JSON.stringify(forge.pulls)).not.toContain(HOST_TOKEN);
  expect(forge.git("log", "--format=%B", "main", forge.pull(1).head)).not.toMatch(/\[skip ci\]|host-token/);
});

test("work that changes nothing needs no pull request", async () => {
  const { landing, createRequest, forge, calls } = await createLandingFixture("github");
  expect((await landing.land(createRequest("T-1", {}))).kind).toBe("landed");
  expect([forge.pulls, calls.merged]).toEqual([[], ["T-1"]]);
});

test("a named branch that origin already has is the pull request's", async () => {
  const { landing, createRequest, forge } = await createLandingFixture("github", {}, { branch: "task/07-greet" });
  forge.git("branch", "task/07-greet");
  forge.commit("main", { other: "work" });
  await landing.land(createRequest("07", HELLO));
  expect(forge.pulls).toMatchObject([{ branch: "task/07-greet", state: "merged" }]);
});

test("work that someone pushed to a reserved branch is not undone", async () => {
  const { landing, createRequest, forge, repo } = await createLandingFixture("github", {}, { branch: "task/07-greet" });
  repo.git("branch", "task/07-greet");
  forge.git("branch", "task/07-greet");
  const theirs = forge.commit("task/07-greet", { other: "work" });
  expect((await landing.land(createRequest("07", HELLO))).reason).toContain("commits that Orchard did not push");
  expect([forge.tipOf("task/07-greet"), forge.pulls]).toEqual([theirs, []]);
});

test("what a merge queue merges after the loop gave up waiting is not done until verified", async () => {
  const { open, createRequest, forge, server, repo, calls } = await createLandingFixture("github", { queue: true });
  repo.env.ORCH_CHECKS_TIMEOUT = "0";
  server.fail("merge-async/u-1", createReply(200, { status: "enqueued" }));
  const request = createRequest("T-1", HELLO, { passes: (commit) => !forge.show(commit, "other") });
  expect(await (await open()).land(request)).toEqual({ kind: "stopped" });
  forge.commit("main", { other: "work" });
  forge.merge(forge.pull(1));
  const landing = await open();
  expect(await landing.syncBacklog([request.task])).toMatchObject([{ state: "open" }]);
  expect((await landing.land(request)).reason).toContain("verify fails on the result");
  expect(calls.merged).toEqual([]);
});

test("the default branch is never pushed, and a refusing pre-push hook fails the task", async () => {
  const { landing, createRequest, repo } = await createLandingFixture("github");
  await expect(pushBranch(repo, "HEAD", { branch: "main", defaultBranch: "main" })).rejects.toThrow("never pushes");
  repo.write({ ".git/hooks/pre-push": "#!/bin/sh\necho Not today >&2; exit 1\n" });
  expect(await landing.land(createRequest("T-1", HELLO))).toMatchObject({
    kind: "failed",
    reason: expect.stringContaining("Not today"),
  });
});

test("a fetch leaves FETCH_HEAD and tracking branches alone, and gets past a killed fetch's lock", async () => {
  const { landing, forge, repo } = await createLandingFixture("github");
  fs.writeFileSync(join(repo.root, ".git/refs/orch/origin/main.lock"), "");
  const moved = forge.commit("main", { other: "work" });
  expect(await landing.tip()).toBe(moved);
  expect([repo.has(".git/FETCH_HEAD"), repo.git("for-each-ref", "refs/remotes")]).toEqual([false, ""]);
});
