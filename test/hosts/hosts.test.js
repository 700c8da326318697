import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ensureComment, ensurePullRequest } from "../../src/hosts/idempotent.js";
import { openHost } from "../../src/hosts/index.js";
import { InputError } from "../../src/support/errors.js";
import { createScratchRepository } from "../support/environment.js";
import { attachFakeHost, HOST_TOKEN, HOSTS } from "../support/hosts/index.js";
import { createFakeSleep } from "../support/services/serve.js";
import { createReply, DROP } from "../support/services/server.js";

const PROPOSAL = { branch: "task/T-1", base: "main", title: "Task T-1: Greet", body: "x".repeat(5000) };
const isPost = ({ method }) => method === "POST";

async function createHostFixture(kind, rules) {
  const repo = createScratchRepository();
  const { forge, server } = await attachFakeHost(kind, repo, { computing: 0, ...rules });
  for (const cli of ["gh", "glab", "az"]) fs.writeFileSync(join(repo.bin, cli), "#!/bin/sh\nexit 1\n", { mode: 0o755 });
  forge.git("branch", PROPOSAL.branch);
  const head = forge.commit(PROPOSAL.branch, { "greet.txt": "hello" });
  const clock = createFakeSleep();
  return { repo, forge, server, head, waits: clock.waits, host: await openHost(repo, clock) };
}

async function createPullFixture(kind, rules) {
  const fixture = await createHostFixture(kind, rules);
  return { ...fixture, pull: fixture.forge.open(PROPOSAL) };
}

describe.each(Object.keys(HOSTS))("%s", (kind) => {
  test("a missing or refused token is bad input that names the variable", async () => {
    const { repo, server } = await createHostFixture(kind);
    const { token } = HOSTS[kind];
    const getOpenError = (value) => openHost({ ...repo, env: { ...repo.env, [token]: value } }).catch((error) => error);
    const errors = [await getOpenError(""), await getOpenError("a-wrong-token")];
    server.fail("GET", createReply(401, { message: `${HOST_TOKEN} has expired` }));
    for (const error of [...errors, await getOpenError(HOST_TOKEN)]) {
      expect(error).toBeInstanceOf(InputError);
      expect(error.message).toContain(token);
      expect(error.message).not.toMatch(/a-wrong-token|host-token/);
    }
  });

  test("a pull request is opened, commented on and merged at its head", async () => {
    const { host, forge, head } = await createHostFixture(kind);
    expect(await host.find(PROPOSAL.branch, "main")).toEqual([]);
    const { number } = await ensurePullRequest(host, PROPOSAL);
    await ensureComment(host, number, "review 1", "Fine.");
    expect(await host.getStatus(number)).toMatchObject({ head, checks: [], mergeability: { kind: "ready" } });
    await expect(host.merge(number, forge.tipOf("main"), "Greet")).rejects.toMatchObject({ status: 409 });
    expect(await host.read(number)).toMatchObject({ state: "open", mergedAs: undefined });
    await host.merge(number, head, "Greet");
    expect(await host.read(number)).toMatchObject({ state: "merged", mergedAs: forge.tipOf("main") });
    expect(forge.show("main", "greet.txt")).toBe("hello");
  });

  test.each([
    ["a 502", createReply(502, "<html>Bad gateway</html>")],
    ["a dropped connection", DROP],
    ["an empty reply", createReply(200, "")],
  ])("a write that took effect and was answered with %s is not repeated", async (_name, response) => {
    const { host, forge, server } = await createHostFixture(kind);
    server.fail(isPost, response, { times: 2, applied: true });
    for (const _run of [1, 2])
      await ensureComment(host, (await ensurePullRequest(host, PROPOSAL)).number, "review 1", "Fine.");
    expect(server.seen(isPost)).toHaveLength(2);
    expect(forge.pulls.map((pull) => pull.comments.length)).toEqual([1]);
  });

  test("429 is retried after Retry-After, and 5xx and a 200 with an HTML body are retried with backoff", async () => {
    const { host, server, waits } = await createPullFixture(kind);
    for (const response of [
      createReply(429, "Slow down", { "retry-after": "7" }),
      createReply(503, {}),
      createReply(200, "<html>"),
    ]) {
      server.fail("GET", response);
    }
    expect(await host.read(1)).toMatchObject({ state: "open" });
    expect(waits).toEqual([7000, 1000, 2000]);
    server.fail("GET", createReply(500, {}), { times: 99 });
    await expect(host.read(1)).rejects.toMatchObject({ kind: "unavailable" });
  });

  test("every page of pull requests and comments is read", async () => {
    const { host, forge, head, pull } = await createPullFixture(kind);
    for (let n = 2; n <= 205; n++) forge.pulls.push({ ...pull, number: n, head, state: "closed" });
    for (let n = 1; n <= 205; n++) forge.comment(pull, "writer", `Comment ${n}`);
    expect(await host.find(PROPOSAL.branch, "main")).toHaveLength(205);
    expect(await host.listComments(1)).toHaveLength(205);
    expect(await host.hasComment(1, "Comment 205")).toBe(true);
  });

  test("mergeability goes from being computed to requiring user action, ready and behind", async () => {
    const { host, forge, pull } = await createPullFixture(kind, { computing: 2 });
    const getMergeability = async () => (await host.getStatus(1)).mergeability.kind;
    expect([await getMergeability(), await getMergeability()]).toEqual(["computing", "computing"]);
    forge.rules.approval = true;
    expect(await getMergeability()).toBe("needs-user");
    pull.approved = true;
    expect(await getMergeability()).toBe("ready");
    forge.commit("main", { "greet.txt": "goodbye" });
    expect(await getMergeability()).toBe("behind");
  });

  test("a required check is pending, then failed with its log", async () => {
    const { host, forge } = await createPullFixture(kind, { ci: () => "pending" });
    expect((await host.getStatus(1)).checks).toMatchObject([{ state: "pending", required: true }]);
    forge.rules.ci = () => "failed";
    const [check] = (await host.getStatus(1)).checks;
    expect(check.state).toBe("failed");
    expect((await check.readCheckOutput()).slice(-200)).toContain("expected 2, got 3");
  });

  test("comments include their diff position, and only a writer may write", async () => {
    const { host, forge, pull } = await createPullFixture(kind);
    for (const author of ["reader", "outsider"]) forge.comment(pull, author, "Do this");
    forge.comment(pull, "writer", "Rename it", { path: "greet.txt", line: 1 });
    const comments = await host.listComments(1);
    expect(comments.at(-1)).toMatchObject({ text: "Rename it", location: "greet.txt:1" });
    expect(await Promise.all(comments.map(({ author }) => host.mayWrite(author)))).toEqual([false, false, true]);
  });

  test("a repository that forbids squashing gets a merge commit", async () => {
    const { host, server, head } = await createPullFixture(kind, { squash: false });
    expect((await host.getStatus(1)).mergeability.kind).toBe("ready");
    await host.merge(1, head, "Greet");
    const expected = {
      github: { merge_method: "merge" },
      gitlab: { squash: false },
      azure: { completionOptions: { mergeStrategy: "noFastForward" } },
    };
    expect(server.requests.at(-1).body).toMatchObject(expected[kind]);
  });
});

test("GitHub: a required check that has not reported is pending, and a superseded run is excluded", async () => {
  const moreRuns = [
    { id: 1, name: "lint", status: "completed", conclusion: "cancelled", check_suite: { id: 1 } },
    { id: 2, name: "lint", status: "completed", conclusion: "success", check_suite: { id: 2 } },
  ];
  const { host } = await createPullFixture("github", {
    ci: () => undefined,
    moreRuns,
    statuses: [{ context: "ext", state: "error" }],
  });
  const states = (await host.getStatus(1)).checks.map(({ name, state, required }) => [name, state, required]);
  expect(states).toEqual([
    ["lint", "passed", false],
    ["ext", "failed", false],
    ["build", "pending", true],
  ]);
});

test("GitHub: a writer's request for changes blocks the merge until they approve", async () => {
  const { host, forge, pull } = await createPullFixture("github");
  for (const author of ["outsider", "writer"]) forge.comment(pull, author, "No", { review: "CHANGES_REQUESTED" });
  expect((await host.getStatus(1)).mergeability).toEqual({
    kind: "needs-user",
    reason: "writer has requested changes",
  });
  forge.comment(pull, "writer", "Well done", { review: "APPROVED" });
  forge.comment(pull, "coverage[bot]", "91%");
  expect((await host.getStatus(1)).mergeability.kind).toBe("ready");
  expect((await host.listComments(1)).map(({ text }) => text)).toEqual(["No", "No"]);
});

test("GitHub: a 200 that says it did not merge is a failure, and a merge queue is joined", async () => {
  const { host, forge, server, head } = await createPullFixture("github", { queue: true });
  server.fail("PUT", createReply(200, { merged: false, message: "Base branch was modified" }));
  await expect(host.merge(1, head, "Greet")).rejects.toThrow("Base branch was modified");
  await host.merge(1, head, "Greet");
  expect(forge.pull(1).state).toBe("merged");
});

test("GitLab: the pipeline of an earlier push is ignored, and a merged-results one counts", async () => {
  const { host, forge, head } = await createPullFixture("gitlab");
  forge.rules.pipeline = { id: 7, project_id: 1, sha: forge.tipOf("main"), status: "success" };
  expect((await host.getStatus(1)).checks).toEqual([]);
  const sha = forge.git("commit-tree", "-p", "main", "-p", head, "-m", "Trial", `${head}^{tree}`);
  Object.assign(forge.rules.pipeline, { sha, ref: "refs/merge-requests/1/merge" });
  expect((await host.getStatus(1)).checks).toMatchObject([{ state: "passed" }]);
});

test("GitLab: a fork's request is not ours, and a role that may not merge requires user action", async () => {
  const { host, pull } = await createPullFixture("gitlab", { canMerge: false });
  expect((await host.getStatus(1)).mergeability.kind).toBe("needs-user");
  pull.fork = true;
  expect(await host.find(PROPOSAL.branch, "main")).toEqual([]);
});

test.each(["gitlab", "azure"])("%s: system notes and resolved threads are no comments", async (kind) => {
  const { host, forge, pull } = await createPullFixture(kind);
  forge.comment(pull, "writer", "added 1 commit", { system: true });
  forge.comment(pull, "writer", "Never mind", { resolved: true });
  expect(await host.listComments(1)).toEqual([]);
});

test("Azure: only the newest status of the last push counts, and a vote against requires user action", async () => {
  const createStatus = (id, name, state, when) => ({ id, state, context: { name }, ...when });
  const statuses = [
    createStatus(1, "old", "failed", { iterationId: 1 }),
    createStatus(2, "older", "failed", { creationDate: "2026-01-01T12:00:00Z" }),
    createStatus(4, "scan", "succeeded", { iterationId: 2 }),
    createStatus(3, "scan", "pending", { iterationId: 2 }),
  ];
  const { host, pull } = await createPullFixture("azure", { statuses });
  pull.reviewers = [{ displayName: "writer", vote: -5 }];
  expect(await host.getStatus(1)).toMatchObject({
    checks: [{ name: "scan", state: "passed" }],
    mergeability: { kind: "needs-user" },
  });
});

test.each([
  ["github", "gh", `echo ${HOST_TOKEN}`],
  ["gitlab", "glab", `[ "$1" = config ] && [ "$5" != - ] && echo ${HOST_TOKEN}`],
  ["gitlab", "glab", `[ "$1" = auth ] && echo '{"instance_url":"'$GITLAB_HOST'","token":{"token":"${HOST_TOKEN}"}}'`],
])("%s takes its token from %s where the variable is not set", async (kind, cli, script) => {
  const { repo } = await createHostFixture(kind);
  delete repo.env[HOSTS[kind].token];
  fs.writeFileSync(join(repo.bin, cli), `#!/bin/sh\n${script}\n`);
  expect((await openHost(repo)).defaultBranch).toBe("main");
});
