import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { TRACKERS } from "../../src/sources/trackers/index.js";
import { createTestRepository } from "../support/batch.js";
import { waitUntil } from "../support/environment.js";
import { createPlan, createPlannedTask, createPlannerRepository } from "../support/planner.js";
import { createRetryableReply, startService } from "../support/services/serve.js";
import { HANG } from "../support/services/server.js";
import { TOKEN } from "../support/services/tickets.js";
import { FAKE_TRACKERS } from "../support/services/trackers.js";

/** Whatever the worker, the reviewer and verify can see ends up in a log, and the worker's in a commit too. */
const WORKER = 'env; cat "$ORCH_TASK_DIR/PROMPT.md" > "$ORCH_TASK_ID.txt"; env > "$TEST_ROOT/worker-env"; finish';
const REVIEWER = "env > \"$TEST_ROOT/reviewer-env\"; echo 'Verdict: APPROVE'";

async function createTrackerProject(name, options) {
  const fake = FAKE_TRACKERS[name]();
  const server = await startService(fake);
  const verify = 'env | tee "$TEST_ROOT/verify-env"';
  const repo = createTestRepository({
    worker: WORKER,
    reviewer: REVIEWER,
    verify,
    env: fake.env(server.url),
    ...options,
  });
  return { repo, fake, server, add: fake.add };
}

/** The files under `dir` that hold `text`. */
const findFilesContaining = (dir, text) =>
  fs
    .readdirSync(dir, { recursive: true })
    .filter((name) => fs.lstatSync(join(dir, name)).isFile() && fs.readFileSync(join(dir, name)).includes(text));

test.each(TRACKERS)("%s tickets are listed, planned, run, and finished once integrated", async (name) => {
  const { repo, add } = await createTrackerProject(name);
  const first = add({ body: `**Agent:** shell\n### Step 1: Run\n\`\`\`sh\ntouch ran\n\`\`\`\nThe key is ${TOKEN}` });
  const second = add({ blockers: [first], body: "- [ ] Totals match" });
  const blocked = add({ labels: ["blocked"] });
  const held = add({ blockers: [add({ foreign: true })] });

  const { tasks, problems } = await repo.json("list", "--source", name);
  expect(problems).toEqual([]);
  expect(tasks.slice(0, 3)).toMatchObject([
    { id: first.id, state: "waiting", dependsOn: [] },
    { id: second.id, state: "waiting", dependsOn: [first.id] },
    { id: blocked.id, state: "blocked" },
  ]);
  expect((await repo.json("plan", "all", "--source", name)).waves).toEqual([[first.id], [second.id]]);

  const batch = await repo.run("all", "--source", name);
  expect(batch.getTaskStates(), batch.all).toMatchObject({ [first.id]: "done", [second.id]: "done" });
  expect(batch.listFiles().sort()).toEqual(
    [`${first.id}.txt`, `${second.id}.txt`, "README.md", "orch.config.json"].sort(),
  );
  expect([first.done, second.done, first.comments]).toEqual([false, false, []]);

  const integrated = await repo.orch("integrate");
  expect(
    [first, second, blocked, held].map(({ done }) => done),
    integrated.all,
  ).toEqual([true, true, false, false]);
  expect([first.comments.length, second.comments.length]).toEqual([1, 1]);
  repo.git("merge-base", "--is-ancestor", /[0-9a-f]{40}/.exec(first.comments[0])[0], "main");

  expect(repo.read(`${first.id}.txt`)).toContain("The key is [secret]");
  expect(findFilesContaining(repo.dir, "ORCH_ROLE=")).toEqual(expect.arrayContaining(["worker-env", "reviewer-env"]));
  expect(findFilesContaining(repo.dir, TOKEN)).toEqual([]);
  expect(repo.git("log", "--all", "-p") + batch.all + integrated.all).not.toContain(TOKEN);
});

test("a missing credential stops a run before anything starts", async () => {
  const { repo } = await createTrackerProject("linear", { env: { LINEAR_TEAM_KEY: "ENG" } });
  const { exitCode, all } = await repo.orch("run", "all", "--source", "linear");
  expect([exitCode, all]).toEqual([2, expect.stringContaining("LINEAR_API_KEY")]);
  expect(repo.git("branch", "--format=%(refname:short)")).toBe("main");
});

test("an outage is one line, with no stack trace", async () => {
  const { repo, server } = await createTrackerProject("asana");
  server.fail(/./, createRetryableReply(503), { times: 5 });
  const { exitCode, all } = await repo.orch("list", "--source", "asana");
  expect([exitCode, all.split("\n")]).toEqual([1, [expect.stringContaining("Asana gave no usable answer")]]);
});

test("a ticket that an outage left open is finished later, and its work is not done twice", async () => {
  const { repo, add, server } = await createTrackerProject("linear", { config: { source: "linear" } });
  const ticket = add();
  await repo.run("all");
  server.fail("Finish", createRetryableReply(503), { times: 5 });
  const first = await repo.orch("integrate");
  expect([repo.has("ENG-1.txt"), ticket.done, first.all]).toEqual([true, false, expect.stringContaining("ENG-1")]);

  repo.commit({ "notes.txt": "Later work\n" });
  await repo.orch("run", "all");
  expect(repo.countCalls("worker")).toBe(1);
  await repo.orch("integrate");
  expect([ticket.done, ticket.comments.length]).toEqual([true, 1]);
});

test("a ticket whose work was merged with plain git is finished by the next run", async () => {
  const { repo, add } = await createTrackerProject("asana", { config: { source: "asana" } });
  const ticket = add();
  repo.git("merge", (await repo.run("all")).branch);
  await repo.orch("run", "all");
  expect([repo.countCalls("worker"), ticket.done]).toEqual([1, true]);
});

test("GitHub issues come from the repository at origin", async () => {
  const { repo, add } = await createTrackerProject("github");
  add();
  repo.git("remote", "add", "origin", "https://github.com/shop/web.git");
  const { stdout } = await repo.spawn(["list", "--source", "github", "--json"], { env: { ...repo.env, GH_REPO: "" } });
  expect(JSON.parse(stdout).tasks).toMatchObject([{ id: "1" }]);
});

test("create-tasks that is killed halfway makes no duplicate when it is run again", async () => {
  const fake = FAKE_TRACKERS.jira({ lagging: true });
  const server = await startService(fake);
  const plan = (...tasks) => ({ "Plan the tasks": createPlan(tasks) });
  const tasks = [
    createPlannedTask("cart", { covers: ["R1"] }),
    createPlannedTask("pay", { dependsOn: ["cart"] }),
    createPlannedTask("ship"),
  ];
  const repo = createPlannerRepository({ "ai-docs/PRD.md": "# Shop\n\nPeople buy things.\n" }, plan(...tasks), {
    source: "jira",
  });
  Object.assign(repo.env, fake.env(server.url));

  server.fail(fake.calls.create, HANG, { applied: true, skip: 1 });
  const first = repo.orch("create-tasks");
  await waitUntil(() => fake.tickets.length === 2);
  first.kill("SIGKILL");
  await first;
  fake.tickets[0].unindexed = false;

  repo.answer(plan(createPlannedTask("other", { covers: ["R1"] })));
  const second = await repo.orch("create-tasks");
  expect(second.exitCode, second.all).toBe(0);
  expect(fake.tickets.map(({ title, blockers }) => [title, ...blockers.map(({ id }) => id)])).toEqual([
    ["Build cart"],
    ["Build pay", "ENG-1"],
    ["Build ship"],
  ]);
});
