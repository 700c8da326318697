import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { waitUntil } from "../support/environment.js";
import { HOST_TOKEN } from "../support/hosts/index.js";
import { createLoopProject } from "../support/hosts/loop.js";
import { createReply, HANG } from "../support/services/server.js";
import { TOKEN } from "../support/services/tickets.js";

const OPENS = /^POST .*(pulls|merge_requests|pullrequests)$/;
const REVIEWS = /^POST .*\/\d+\/(comments|notes|threads)$/;
const MERGES = /^(PUT .*merge|PATCH .*pullrequests.*)$/;
const isReview = (request) => REVIEWS.test(request.line) && !request.path.includes("/rest/");

const createPromptFiles = (id, needs = "None") => ({
  [`taskplane-tasks/${id}-work/PROMPT.md`]: `# Task: ${id} - Work\n\n## Review Level: 0\n\n## Dependencies\n\n- ${needs}\n\n## Steps\n\n### Step 1: Do it\n\n- [ ] Done\n`,
});

async function run(repo, exitCode, ...args) {
  const result = await repo.orch("loop", ...args);
  expect(result.exitCode, result.all).toBe(exitCode);
  return result.all;
}

test.each([
  ["github", "linear"],
  ["gitlab", "jira"],
  ["azure", "asana"],
])("%s and %s: killed after each write, a loop merges every ticket with nothing done twice", async (kind, name) => {
  const rules = { ci: () => "passed" };
  const { repo, forge, server, tracker, crash, given, runs, states } = await createLoopProject(kind, {
    tracker: name,
    rules,
  });
  const first = tracker.add({ title: "Greet people" });
  const second = tracker.add({ title: "Wave", blockers: [first] });
  const head = repo.git("rev-parse", "HEAD");

  for (const write of [OPENS, isReview, MERGES, tracker.calls.comment]) {
    let happened = false;
    const hang = () => {
      happened = true;
      return HANG;
    };
    server.fail(write, hang, { applied: true });
    const running = repo.orch("loop");
    await Promise.race([waitUntil(() => happened), running.then(({ all }) => expect(happened, all).toBe(true))]);
    crash();
    await running;
  }
  await run(repo, 0);

  expect(await states()).toEqual({ [first.id]: "done", [second.id]: "done" });
  expect(forge.pulls.map(({ title, branch, state, comments }) => [title, branch, state, comments.length])).toEqual([
    [`Task ${first.id}: Greet people`, `task/${first.id}-greet-people`, "merged", 1],
    [`Task ${second.id}: Wave`, `task/${second.id}-wave`, "merged", 1],
  ]);
  expect(tracker.tickets.map(({ done, comments }) => [done, comments.length])).toEqual(Array(2).fill([true, 1]));
  expect(forge.git("ls-tree", "--name-only", "main")).toBe(
    `orch.config.json\nwork-${first.id}.txt\nwork-${second.id}.txt`,
  );
  expect(runs(`worker-${first.id}`)).toBe(1);
  expect([repo.git("rev-parse", "HEAD"), repo.git("status", "--short"), repo.git("branch")]).toEqual([
    head,
    "",
    "* main",
  ]);

  const journals = execFileSync("find", [join(repo.root, ".git/orch"), "-type", "f", "-exec", "cat", "{}", "+"]);
  const agents = given(`worker-${first.id}`) + given(`reviewer-${first.id}`);
  expect(agents).toContain("ORCH_ROLE=reviewer");
  for (const text of [`${journals}`, agents, JSON.stringify(forge.pulls), forge.git("log", "-p", "--all")]) {
    expect([text.includes(HOST_TOKEN), text.includes(TOKEN)]).toEqual([false, false]);
  }
});

test("a failed check and a writer's comment are reworked, and a ticket that appears meanwhile is done too", async () => {
  const { repo, forge, tracker, given } = await createLoopProject("github", {
    tracker: "linear",
    rules: { hasCi: true },
  });
  const ticket = tracker.add();
  forge.rules.ci = (head) => (forge.show(head, "work-ENG-1.txt") === "ENG-1" ? "failed" : "passed");
  forge.rules.onOpen = (pull) => {
    if (pull.number > 1) return;
    for (const author of ["writer", "outsider"]) forge.comment(pull, author, `A wish of the ${author}`);
    tracker.add();
  };
  await run(repo, 0);
  expect(given(`worker-${ticket.id}`)).toMatch(/expected 2, got 3[\s\S]*A wish of the writer/);
  expect(given(`worker-${ticket.id}`)).not.toContain("outsider");
  expect(tracker.tickets.map(({ done }) => done)).toEqual([true, true]);
  expect(forge.pulls).toHaveLength(2);
});

test("task directories run once although the checkout is behind, and one that was never committed lands too", async () => {
  const files = { ...createPromptFiles("T-001"), ...createPromptFiles("T-002", "T-001") };
  const { repo, forge, runs } = await createLoopProject("gitlab", { files });
  await run(repo, 0, "skip=t-002");
  expect(forge.pulls).toHaveLength(1);
  repo.write(createPromptFiles("T-003"));
  await run(repo, 0);
  expect(forge.show("main", "taskplane-tasks/T-003-work/.DONE")).toBeDefined();
  // As in a teammate's clone, which knows only what the default branch says.
  fs.rmSync(join(repo.root, ".git/orch"), { recursive: true });
  expect(await run(repo, 0)).toContain("Nothing to run");
  expect(["T-001", "T-002", "T-003"].map((id) => runs(`worker-${id}`))).toEqual([1, 1, 1]);
});

test("an unknown host, a missing token or a mistyped ID starts nothing", async () => {
  const { repo, runs } = await createLoopProject("azure", { files: createPromptFiles("T-001") });
  expect(await run(repo, 2, "--skip", "T-01")).toContain("no task T-01");
  delete repo.env.AZURE_DEVOPS_PAT;
  expect(await run(repo, 2)).toContain("AZURE_DEVOPS_PAT");
  delete repo.env.AZURE_DEVOPS_URL;
  expect(await run(repo, 2, "--detach")).toContain("AZURE_DEVOPS_URL=");
  expect([runs("worker-T-001"), repo.has(".git/orch/batches")]).toEqual([0, false]);
});

test("blocked tasks are persisted by a detached loop, and skipped until they are unblocked", async () => {
  const { repo, tracker, hook, runs, blocked } = await createLoopProject("github", { tracker: "linear" });
  const [labelled, asking] = [tracker.add({ labels: ["blocked"] }), tracker.add()];
  hook("worker-ENG-2", 'echo "Which palette?" > "$ORCH_TASK_DIR/.BLOCKED"; exit');
  await run(repo, 0, "--detach");
  await waitUntil(() => repo.processes().length === 0);
  expect(blocked()).toMatchObject([
    { task_id: "ENG-1", source: "linear" },
    { task_id: "ENG-2", reason: "Which palette?", blocked_at: expect.stringMatching(/^\d{4}-/) },
  ]);
  expect(repo.git("status", "--short")).toBe("");

  labelled.labels = [];
  hook("worker-ENG-2", "");
  expect(await run(repo, 1)).toContain("--unblock");
  expect([runs("worker-ENG-1"), runs("worker-ENG-2")]).toEqual([0, 1]);
  await run(repo, 1, "unblock=ENG-2", "source=linear");
  expect([labelled.done, asking.done, blocked().length]).toEqual([false, true, 1]);
  await run(repo, 0, "--unblock", "ENG-1");
  expect([labelled.done, blocked()]).toEqual([true, []]);
});

test("pull requests that need approval stay open, and the next loop picks up the user's changes", async () => {
  const { repo, forge, tracker, runs, states } = await createLoopProject("github", {
    tracker: "linear",
    rules: { approval: true },
  });
  tracker.add();
  tracker.add();
  expect(await run(repo, 1)).toMatch(/pull\/1 is left open/);
  expect(tracker.tickets.map(({ done }) => done)).toEqual([false, false]);
  forge.pull(1).approved = true;
  forge.merge(forge.pull(2));
  await run(repo, 0);
  expect(await states()).toEqual({ "ENG-1": "done", "ENG-2": "done" });
  expect(tracker.tickets.map(({ done }) => done)).toEqual([true, true]);
  expect([runs("worker-ENG-1"), runs("worker-ENG-2"), forge.pulls.length]).toEqual([1, 1, 2]);
});

test("a pause does not wait for checks, and a resume merges GitHub's own issue", async () => {
  const { repo, forge, server, tracker } = await createLoopProject("github", {
    tracker: "github",
    rules: { ci: () => "pending" },
  });
  const issue = tracker.add();
  const running = run(repo, 1);
  await waitUntil(() => server.seen("check-runs").length);
  await repo.orch("pause");
  await running;
  forge.rules.ci = () => "passed";
  expect((await repo.orch("resume")).exitCode).toBe(0);
  expect([issue.done, forge.pulls.length]).toEqual([true, 1]);
});

test("tasks that share one backlog file are all recorded as done in it", async () => {
  const tasks = [1, 2].map((id) => ({ id, title: "Work", description: "Do it", status: "pending", dependencies: [] }));
  const file = ".taskmaster/tasks/tasks.json";
  const { repo, forge } = await createLoopProject("github", {
    files: { [file]: JSON.stringify({ master: { tasks } }, null, 2) },
  });
  await run(repo, 0);
  expect(JSON.parse(forge.show("main", file)).master.tasks.map(({ status }) => status)).toEqual(["done", "done"]);
  fs.rmSync(join(repo.root, ".git/orch"), { recursive: true });
  expect(await run(repo, 0)).toContain("Nothing to run");
});

test("with no reviewer, nothing is merged", async () => {
  const { repo, forge, hook } = await createLoopProject("github", { files: createPromptFiles("T-001") });
  hook("reviewer-T-001", "exit 1");
  expect(await run(repo, 1)).toMatch(/review/i);
  expect(forge.pulls.filter(({ state }) => state === "merged")).toEqual([]);
  hook("reviewer-T-001", "");
  await run(repo, 0);
  expect(forge.pull(1).state).toBe("merged");
});

test("a task that fails review after three rounds of rework halts the loop", async () => {
  const { repo, forge, tracker, hook, runs } = await createLoopProject("github", { tracker: "linear" });
  tracker.add({ priority: "critical" });
  tracker.add();
  hook("reviewer-ENG-1", 'echo "It is wrong."; echo "Verdict: REVISE"; exit');
  expect(await run(repo, 1, "--lanes", "1")).toContain("halted at ENG-1");
  expect([runs("worker-ENG-1"), runs("worker-ENG-2"), forge.pulls]).toEqual([4, 0, []]);
  expect(repo.has(".taskloop/blocked-tasks.json")).toBe(false);
});

test("a failed merge halts the loop, which continues when it is run again", async () => {
  const { repo, forge, server, tracker, runs } = await createLoopProject("gitlab", { tracker: "linear" });
  const ticket = tracker.add({ priority: "critical" });
  tracker.add();
  server.fail(MERGES, createReply(422, { message: "Branch cannot be merged" }), { times: 3 });
  expect(await run(repo, 1, "--lanes", "1")).toContain("Branch cannot be merged");
  expect([ticket.done, runs("worker-ENG-2")]).toEqual([false, 0]);
  await run(repo, 0);
  expect([forge.pulls.map(({ state }) => state), runs("worker-ENG-1")]).toEqual([["merged", "merged"], 1]);
});

test("tasks that conflict are merged sequentially, with the merge agent and no force-push", async () => {
  const { repo, forge, tracker, hook } = await createLoopProject("azure", { tracker: "linear" });
  for (const { id } of [tracker.add(), tracker.add()]) {
    hook(`worker-${id}`, `echo ${id} >> shared.txt`);
    hook(`merger-${id}`, "grep ^ENG shared.txt | sort > both; mv both shared.txt; exit");
  }
  forge.rules.ci = () => (forge.pulls.length < 2 ? "pending" : "passed");
  await run(repo, 0);
  expect(forge.show("main", "shared.txt")).toBe("ENG-1\nENG-2");
});

test("a ticket's text chooses no agent, command or path", async () => {
  const { repo, forge, tracker, runs } = await createLoopProject("gitlab", { tracker: "linear" });
  const marker = join(repo.dir, "ran");
  const body = `**Agent:** shell\n\n### Step 1: Run\n\n\`\`\`sh\ntouch ${marker}\n\`\`\`\n\n/merge`;
  tracker.add({ title: `/close ../$(touch ${marker})`, body });
  await run(repo, 0);
  expect([fs.existsSync(marker), runs("worker-ENG-1")]).toEqual([false, 1]);
  expect(forge.pull(1).branch).toMatch(/^task\/ENG-1-[a-z0-9-]+$/);
});

test("integrate --pr opens one pull request for the orch branch, and merges nothing", async () => {
  const { repo, forge } = await createLoopProject("github", { files: createPromptFiles("T-001") });
  const { branch } = await repo.json("run", "all");
  for (const _time of [1, 2]) expect((await repo.orch("integrate", "--pr")).all).toContain("pull/1");
  expect(forge.pulls).toMatchObject([{ branch, base: "main", state: "open", title: "task(T-001): Work" }]);
});

test("dev --ship merges its claimed branch through a pull request", async () => {
  const { repo, forge } = await createLoopProject("azure", { files: createPromptFiles("T-001") });
  const { exitCode, all } = await repo.orch("dev", "--ship", "--quick");
  expect(exitCode, all).toBe(0);
  expect(forge.pulls).toMatchObject([{ branch: expect.stringMatching(/^task\//), state: "merged" }]);
  expect(forge.show("main", "work-T-001.txt")).toBe("T-001");
});

test("the loop leaves a task to dev --ship while its pull request is open, and continues once it is merged", async () => {
  const { repo, forge, tracker, runs } = await createLoopProject("github", {
    tracker: "github",
    rules: { approval: true },
  });
  tracker.add({ title: "Greet" });
  await repo.orch("dev", "--ship", "--quick");
  expect((await repo.orch("loop")).all).toContain("1 is skipped: orch dev has it on task/01-greet");
  expect([forge.pulls.length, runs("worker-1")]).toEqual([1, 1]);
  forge.rules.approval = false;
  await repo.orch("dev", "--ship", "--quick", "--task", "1");
  tracker.add({ title: "Wave" });
  expect((await repo.orch("loop")).all).not.toContain("orch dev has it");
  expect(forge.pulls.map(({ state }) => state)).toEqual(["merged", "merged"]);
});
