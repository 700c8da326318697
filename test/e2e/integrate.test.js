import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository, getTaskDirectory } from "../support/batch.js";

const [PROMPT, STATUS, DONE] = ["PROMPT.md", "STATUS.md", ".DONE"].map((name) => `${getTaskDirectory("A-1")}/${name}`);
const withStatus = { ...createTaskFiles("A-1"), [STATUS]: "# A-1\n\n### Step 1: Part 1\n\n- [ ] Do part 1\n" };

const extractGitCommands = (advice) => [...advice.matchAll(/^ {2}git (.*)$/gm)].map(([, line]) => line.split(" "));

async function createFinishedBatch(options) {
  const repo = createTestRepository({ tasks: [withStatus], ...options });
  expect((await repo.run("all")).exitCode).toBe(0);
  return repo;
}

test.each([
  ["left them untracked", () => {}],
  ["staged them since", (repo) => repo.git("add", "-A")],
  ["committed them since", (repo) => repo.commit()],
  [
    "committed something else since",
    (repo) => repo.write({ other: "" }) ?? repo.git("add", "other") + repo.git("commit", "-m", "Other"),
  ],
])("uncommitted tasks are integrated when the user has %s", async (_name, since) => {
  const repo = await createFinishedBatch({ commit: false });
  since(repo);
  expect((await repo.orch("integrate")).exitCode).toBe(0);
  expect(repo.read(STATUS)).toContain("[x] Do part 1");
  expect(repo.has(DONE) && repo.has("A-1.txt")).toBe(true);
  expect(repo.git("status", "--porcelain", "--", ":!orch.config.json")).toBe("");
  expect((await repo.runCommand("integrate")).all).toContain("already in main");
});

test("tasks that git ignores run, and are integrated", async () => {
  const repo = await createFinishedBatch({ files: { ".gitignore": "taskplane-tasks/\n" } });
  expect((await repo.orch("integrate")).exitCode).toBe(0);
  expect(repo.has(DONE)).toBe(true);
});

test("a snapshot file that only the user has changed since keeps their change", async () => {
  const repo = await createFinishedBatch({ commit: false });
  repo.write({ [PROMPT]: `${repo.read(PROMPT)}My note\n` });
  expect((await repo.orch("integrate")).exitCode).toBe(0);
  expect(repo.read(PROMPT)).toContain("My note");
});

test.each([
  ["a snapshot file that both changed", { [STATUS]: "mine\n" }, STATUS],
  ["an untracked file in the way", { "A-1.txt": "mine\n" }, "A-1.txt"],
])("with %s, integrate says so and leaves the checkout as it was", async (_name, files, named) => {
  const repo = await createFinishedBatch({ commit: false });
  repo.write(files);
  const [before, status] = [repo.snapshotCheckout(), repo.git("status", "--porcelain")];
  expect(await repo.orch("integrate")).toMatchObject({ exitCode: 1, stdout: expect.stringContaining(named) });
  const withoutIndex = ({ contents: { ".git/index": _index, ...contents }, ...rest }) => ({ contents, ...rest });
  expect(withoutIndex(repo.snapshotCheckout())).toEqual(withoutIndex(before));
  expect(repo.git("status", "--porcelain")).toBe(status);
});

test("modified files stop a start, and with --allow-dirty they outlast the batch and integrate", async () => {
  const repo = createTestRepository({ files: { staged: "" }, tasks: [createTaskFiles("A-1")] });
  repo.write({ staged: "s", "README.md": "stashed" });
  repo.git("stash", "-q", "--", "README.md");
  repo.git("add", "staged");
  repo.write({ "README.md": "unstaged", untracked: "u" });
  const before = repo.snapshotCheckout();
  expect(await repo.orch("run", "all")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/README\.md, staged.*\n.*--allow-dirty/),
  });
  expect((await repo.run("all", "--allow-dirty")).exitCode).toBe(0);
  expect(repo.snapshotCheckout()).toEqual(before);
  await repo.orch("integrate");
  expect(repo.git("status", "--porcelain")).toBe(" M README.md\nM  staged\n?? untracked");
});

test("a conflict with the working branch is resolved away from the checkout, and verified", async () => {
  const repo = await createFinishedBatch({
    merger: "echo > scratch-file; sed -i '/^[<=>]/d' A-1.txt",
    verify: 'cat A-1.txt > "$TEST_ROOT/verified"',
  });
  repo.commit({ "A-1.txt": "mine\n" }, "My own take");
  expect((await repo.orch("integrate")).exitCode).toBe(0);
  expect(repo.read("A-1.txt")).toBe("mine\nA-1\n");
  expect(repo.read("../verified")).toBe("mine\nA-1\n");
  expect(repo.has("scratch-file")).toBe(false);
  expect(repo.listPrompts("merger")[0]).toMatch(/My own take[\s\S]*The mission of A-1/);
  expect(repo.git("log", "-1", "--format=%P").split(" ")).toHaveLength(2);
});

test("a conflict that is not resolved leaves the checkout alone, and guides the user", async () => {
  const repo = await createFinishedBatch();
  repo.commit({ "A-1.txt": "mine\n" });
  const before = repo.snapshotCheckout();
  expect(await repo.orch("integrate")).toMatchObject({
    exitCode: 1,
    stdout: expect.stringMatching(/A-1\.txt[\s\S]*git merge orch\//),
  });
  expect(repo.snapshotCheckout()).toEqual(before);
});

test("the advice for a conflict works where the tasks were never committed", async () => {
  const repo = createTestRepository({ commit: false, tasks: [withStatus] });
  await repo.run("all");
  repo.write({ "A-1.txt": "mine\n" });
  repo.git("add", "A-1.txt");
  repo.git("commit", "-qm", "Mine");
  const [add, merge, remove] = extractGitCommands((await repo.orch("integrate")).stdout);

  repo.git(...add);
  expect(() => repo.git(...merge)).toThrow();
  repo.write({ [`${add[2]}/A-1.txt`]: "both\n" });
  repo.git("-C", add[2], "commit", "-qam", "Both");
  repo.git(...remove);

  expect(await repo.orch("integrate")).toMatchObject({ exitCode: 0, all: expect.stringContaining("Verifying") });
  expect([repo.read("A-1.txt"), repo.has(`${getTaskDirectory("A-1")}/.DONE`)]).toEqual(["both\n", true]);
  expect(repo.git("status", "--short")).toBe("?? orch.config.json");
});

test("a clean merge that fails verify is refused, unless forced", async () => {
  const repo = await createFinishedBatch({ verify: "test ! -f mine" });
  repo.commit({ mine: "" });
  expect(await repo.orch("integrate")).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("fail verify together"),
  });
  expect((await repo.orch("integrate", "--force")).exitCode).toBe(0);
});

test("integrate does not go into another branch than the batch came from", async () => {
  const repo = await createFinishedBatch();
  repo.git("switch", "-qc", "elsewhere");
  expect(await repo.orch("integrate")).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("made from main"),
  });
});

test("a second batch merges the user's new commits, and one after integrate starts a new branch", async () => {
  const repo = await createFinishedBatch({ commit: false });
  const { branch } = await repo.getStatus();
  repo.commit({
    mine: "mine\n",
    ...createTaskFiles("B-1", { needs: ["A-1"], work: "cat mine A-1.txt > both; finish" }),
  });
  const second = await repo.run("all");
  expect([second.branch, second.show("both")]).toEqual([branch, "mine\nA-1"]);
  await repo.orch("integrate");
  repo.write(createTaskFiles("C-1"));
  expect((await repo.run("all")).branch).not.toBe(branch);
  expect(repo.countCalls("worker")).toBe(3);
});

test("clean removes lanes and what is integrated, keeps the rest, and follows no link", async () => {
  const work = 'ln -s "$TEST_ROOT/outside" node_modules; echo > mine; echo why > "$ORCH_TASK_DIR/.BLOCKED"';
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1"), createTaskFiles("B-1", { work })] });
  repo.write({ "../outside/marker": "" });
  const { id, branch } = await repo.run("all");
  const refs = () => repo.git("for-each-ref", "--format=%(refname)", "refs/orch", "refs/heads/orch").split("\n");
  const lanes = () => fs.globSync(join(repo.home, ".local/state/orchard/*/lane-?"));
  expect((await repo.json("clean", "--dry-run")).removed).toEqual(expect.arrayContaining(lanes()));
  expect(lanes()).toHaveLength(2);

  fs.writeFileSync(join(lanes()[0], "by-hand"), "found");
  await repo.orch("clean");
  expect(lanes()).toEqual([]);
  expect(refs()).toContain(`refs/heads/${branch}`);
  await repo.orch("integrate");
  await repo.orch("clean");
  const [saved, found, ...others] = refs();
  expect([saved, others]).toEqual([`refs/orch/${id}/B-1/1`, []]);
  expect(repo.git("show", `${found}:by-hand`)).toBe("found");
  expect(repo.has("../outside/marker")).toBe(true);
});

test("uninstall asks first, and keeps work and tasks that exist nowhere else", async () => {
  const repo = await createFinishedBatch({ commit: false });
  const { branch } = await repo.getStatus();
  repo.write(createTaskFiles("B-1"));
  expect((await repo.orch("uninstall")).exitCode).toBe(2);
  expect((await repo.orch("uninstall", "--yes", "--remove-tasks")).exitCode).toBe(0);
  expect(["orch.config.json", "taskplane-tasks", ".git/orch"].filter(repo.has)).toEqual([]);
  expect(repo.git("show", `${branch}:A-1.txt`)).toBe("A-1");
  expect(
    repo.git(
      "show",
      `${repo.git("for-each-ref", "--format=%(refname)", "refs/orch/found")}:${getTaskDirectory("B-1")}/PROMPT.md`,
    ),
  ).toContain("B-1");
});

test("tasks with the same ID in two backlogs are not confused", async () => {
  const tag = (title) => ({ tasks: [{ id: 1, title, description: title, status: "pending" }] });
  const files = { ".taskmaster/tasks/tasks.json": JSON.stringify({ master: tag("One"), other: tag("Another") }) };
  const repo = createTestRepository({ files, worker: "echo > out-$N; finish" });
  const first = await repo.run("all");
  expect((await repo.json("list", "--tag", "other")).tasks).toMatchObject([{ state: "waiting" }]);
  const second = await repo.run("all", "--tag", "other");
  expect(second.listCommitSubjects()).toEqual(["task(1): Another"]);
  expect(second.branch).not.toBe(first.branch);
  expect((await repo.run("all")).all).toContain(`landed on ${first.branch}`);
});

test("a branch that has merged the user's commits is verified before a fast-forward", async () => {
  const repo = await createFinishedBatch({ verify: "! { [ -f mine ] && [ -f A-1.txt ]; }" });
  repo.commit({ mine: "", ...createTaskFiles("B-1") });
  await repo.run("all");
  expect(await repo.orch("integrate")).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining("fail verify together"),
  });
});

test("integrate does not bring back a dropped commit, and its advice leaves it out", async () => {
  const repo = createTestRepository();
  repo.commit({ oops: "" }, "Oops");
  repo.write(withStatus);
  await repo.run("all");
  repo.git("reset", "-q", "--hard", "HEAD~1");
  const refused = await repo.orch("integrate");
  expect(refused).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('"Oops"') });
  for (const words of extractGitCommands(refused.stdout)) repo.git(...words);
  await repo.orch("integrate");
  expect([repo.has("A-1.txt"), repo.has("oops")]).toEqual([true, false]);
});

const blocks = createTaskFiles("B-1", {
  work: '[ $N = 1 ] && echo why > "$ORCH_TASK_DIR/.BLOCKED" || { echo > out; finish; }',
});

test("a draft task that the user has deleted stays deleted", async () => {
  const repo = createTestRepository({ commit: false, tasks: [withStatus, blocks] });
  await repo.run("all");
  fs.rmSync(join(repo.root, "taskplane-tasks"), { recursive: true });
  expect((await repo.orch("integrate")).exitCode).toBe(0);
  expect([repo.has(PROMPT), repo.has(getTaskDirectory("B-1"))]).toEqual([true, false]);
});

test("a batch continues after a plain git merge and a clean", async () => {
  const repo = createTestRepository({ tasks: [withStatus, blocks] });
  repo.git("merge", "-q", (await repo.run("all")).branch);
  await repo.orch("clean");
  expect((await repo.orch("integrate")).stdout).toContain("already in main");
  expect((await repo.runCommand("retry", "B-1")).getTaskStates()).toEqual({ "A-1": "done", "B-1": "done" });
});
