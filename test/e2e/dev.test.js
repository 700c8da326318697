import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { waitUntil } from "../support/environment.js";
import { createLoopProject } from "../support/hosts/loop.js";
import { createPlannedTask, createPlannerRepository } from "../support/planner.js";

/** The worker keeps its prompt as its work. A file in the test's directory makes it wait, or ask the user. */
const AGENT = `
test "$ORCH_ROLE" = reviewer && echo "Verdict: APPROVE" && exit
touch "$TEST_ROOT/started-$ORCH_TASK_ID"
while test -e "$TEST_ROOT/wait"; do sleep 0.1; done
test -e "$TEST_ROOT/stuck" && echo "Which colour?" > "$ORCH_TASK_DIR/.BLOCKED" && exit
cat >> "work-$ORCH_TASK_ID.txt"
cd "$ORCH_TASK_DIR" && sed -i 's/- \\[ \\]/- [x]/' STATUS.md && touch .DONE`;

const BACKLOG = ".taskmaster/tasks/tasks.json";
const TASKS = [
  { id: 1, title: "Database schema", status: "pending" },
  { id: 2, title: "Footer", status: "pending", priority: "low" },
  { id: 3, title: "Reports", status: "pending", dependencies: [1] },
];
const FILES = {
  [BACKLOG]: JSON.stringify({ master: { tasks: TASKS } }, null, 2),
  "ai-docs/tools.yaml":
    "tools:\n  scripts:\n    - { id: reset, name: Reset, purpose: Empties tables., use_when: Often., how_to_invoke: sh reset.sh, tags: [database] }\n",
  "ai-docs/lessons.md": "## Lessons\n\n### Name indexes\n- **Tags:** schema\n\n### Mind the fold\n- **Tags:** layout\n",
};

function createProject(answers = { "Write a brief": "Imitate users.sql." }) {
  const repo = createPlannerRepository(FILES, answers, { agent: { command: ["sh", "-c", AGENT] }, verify: "true" });
  repo.flag = (name, on = true) => (on ? fs.writeFileSync(join(repo.dir, name), "") : fs.rmSync(join(repo.dir, name)));
  repo.started = (id) => waitUntil(() => fs.existsSync(join(repo.dir, `started-${id}`)));
  repo.claims = (directory = ".") =>
    repo.git("-C", directory, "branch", "--list", "task/*", "--format=%(refname:short)");
  return repo;
}

function addOrigin(repo) {
  const origin = join(repo.dir, "origin.git");
  repo.git("clone", "-q", "--bare", ".", origin);
  repo.git("remote", "add", "origin", origin);
  repo.git("fetch", "-q");
  return origin;
}

test("the next task goes through a researched brief to its own branch, and the checkout stays as it was", async () => {
  const repo = createProject();
  const head = repo.git("rev-parse", "HEAD");
  const ran = await repo.orch("dev");
  expect(ran.exitCode, ran.all).toBe(0);
  const prompt = repo.git("show", "task/01-database-schema:work-1.txt");
  expect(prompt).toMatch(/Imitate users.sql[\s\S]*## Available Tools[\s\S]*sh reset.sh[\s\S]*Name indexes/);
  expect(prompt).not.toContain("Mind the fold");
  expect([repo.git("rev-parse", "HEAD"), repo.git("status", "--porcelain")]).toEqual([head, ""]);
  expect((await repo.orch("dev", "--list")).stdout).toMatch(
    /^2 .*ready\n1 .*orch integrate task\/01-database-schema\n3 .*waits for 1/,
  );
  expect((await repo.orch("dev", "--task", "1", "--release")).exitCode).toBe(2);

  await repo.orch("integrate", "task/01-database-schema");
  expect((await repo.json("dev", "--dry-run")).branch).toBe("task/03-reports");
  expect(repo.claims()).not.toContain("reports");

  repo.commit({ [BACKLOG]: JSON.stringify({ next: { tasks: [{ id: 1, title: "Search" }] } }) });
  expect((await repo.json("dev", "--dry-run", "--tag", "next")).branch).toBe("task/01-search");
});

test("two terminals take different tasks, and a third finds none", async () => {
  const repo = createProject();
  repo.flag("wait");
  const runs = [repo.json("dev", "--quick"), repo.json("dev", "--quick")];
  await Promise.all([repo.started(1), repo.started(2)]);
  expect(await repo.orch("dev")).toMatchObject({ exitCode: 1, stdout: expect.stringContaining("No task is ready") });
  expect(await repo.orch("dev", "--task", "footer")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("being worked on"),
  });
  repo.flag("wait", false);
  const done = (await Promise.all(runs)).flatMap(({ tasks }) => tasks.map(({ id, state }) => `${id} ${state}`));
  expect(done.sort()).toEqual(["1 done", "2 done"]);
  expect(repo.listPrompts()).toEqual([]);
});

test("a teammate's branch is a claim, ours is pushed, and a stuck task can be resumed or released", async () => {
  const repo = createProject();
  const origin = addOrigin(repo);
  repo.git("-C", origin, "branch", "task/1-their-words");
  expect((await repo.orch("dev", "--task", "1")).stderr).toContain("is claimed by origin/task/1-their-words");

  repo.flag("stuck");
  expect((await repo.orch("dev")).exitCode).toBe(1);
  expect(repo.claims(origin)).toContain("task/02-footer");
  expect((await repo.json("dev", "--task", "2", "--release")).released).toEqual([
    "task/02-footer",
    "origin/task/02-footer",
  ]);
  expect((await repo.orch("dev")).exitCode).toBe(1);

  repo.flag("stuck", false);
  expect((await repo.json("dev", "--task", "2")).tasks).toMatchObject([{ id: "2", state: "done" }]);
  expect(repo.listPrompts()).toHaveLength(2);
});

test("a start that is refused leaves no claim", async () => {
  const repo = createProject();
  const origin = addOrigin(repo);
  expect((await repo.orch("dev", "--quick", "--agent", "codex")).exitCode).toBe(2);
  expect((await repo.orch("dev", "--no-branch", "--ship")).exitCode).toBe(2);
  expect([repo.claims(), repo.claims(origin)]).toEqual(["", ""]);
});

test("--no-branch brings an ad-hoc task into the current branch, as often as it is asked for", async () => {
  const repo = createProject({ "Define a task": createPlannedTask("x", { title: "Bump the year" }) });
  await repo.orch("dev", "Update the year", "--no-branch");
  repo.answer({});
  const again = await repo.orch("dev", "Update the year", "--no-branch");
  expect(again.stdout).toContain("Continuing without research");
  expect(repo.git("log", "--format=%s")).toBe(
    "task(adhoc-update-the-year): Update the year\ntask(adhoc-update-the-year): Bump the year\nStart",
  );
  expect([repo.claims(), repo.git("status", "--porcelain"), repo.read(BACKLOG)]).toEqual(["", "", FILES[BACKLOG]]);
});

test("--worktree leaves the finished branch checked out beside the repository", async () => {
  const repo = createProject();
  const { worktree } = await repo.json("dev", "--task", "2", "--quick", "--worktree");
  expect(worktree).toBe(`${repo.root}-task-02-footer`);
  expect(repo.git("-C", worktree, "branch", "--show-current")).toBe("task/02-footer");
  expect(fs.existsSync(join(worktree, "work-2.txt"))).toBe(true);
});

test("--detach returns while the worker is running, and status follows it", async () => {
  const repo = createProject();
  repo.flag("wait");
  expect((await repo.json("dev", "--quick", "--detach")).state).toBe("running");
  expect((await repo.orch("dev", "--task", "1")).exitCode).toBe(2);
  repo.flag("wait", false);
  await waitUntil(async () => (await repo.json("status")).tasks[0].state === "done");
});

test("--ship turns the claim into a pull request, which is merged before the ticket is closed", async () => {
  const { repo, forge, tracker } = await createLoopProject("github", { tracker: "linear" });
  const ticket = tracker.add({ title: "Greet people" });
  const ran = await repo.orch("dev", "--quick", "--ship");
  expect(ran.exitCode, ran.all).toBe(0);
  expect(forge.pulls).toMatchObject([{ branch: `task/${ticket.id}-greet-people`, state: "merged" }]);
  expect(tracker.tickets).toMatchObject([{ done: true }]);
});
