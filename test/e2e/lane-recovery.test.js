import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository, getTaskDirectory } from "../support/batch.js";
import { skipForMissingRequirement } from "../support/programs.js";

const DONE = { "A-1": "done" };

/** A batch whose process was killed while its worker, having run `firstAttempt`, was waiting. */
async function createKilledBatch(firstAttempt, options) {
  const work = `if [ $N = 1 ]; then ${firstAttempt}; mark working; await never; fi; echo > out; finish`;
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { work })], ...options });
  await repo.orch("run", "all", "--detach");
  await repo.waitForMarker("working");
  process.kill(repo.getBatchPid(), "SIGKILL");
  await repo.waitForStatus(({ state }) => state === "interrupted");
  return repo;
}

const getLanesDirectory = (repo) => JSON.parse(repo.read(".git/orch/lanes.json")).directory;

test("a worker that is killed in a rebase resumes from its own commits", async () => {
  const repo =
    await createKilledBatch(`base=$(git rev-parse HEAD); echo other > README.md; git commit -qam other; other=$(git rev-parse HEAD)
    git checkout -q $base; echo mine > README.md; git commit -qam one; echo > second; git add second; git commit -qm two
    echo > untracked; git rebase $other`);
  const batch = await repo.runCommand("resume");
  expect(batch.show("README.md")).toBe("mine");
  expect(batch.listFiles()).toEqual(expect.arrayContaining(["second", "untracked"]));
});

test("a renamed checkout finds its lanes, and a new repository at its old path does not", async () => {
  const repo = await createKilledBatch("echo unsaved > partial");
  const cwd = `${repo.root}-renamed`;
  fs.renameSync(repo.root, cwd);
  execaSync("git", ["clone", "-q", cwd, repo.root], { env: repo.env, extendEnv: false });
  expect((await repo.run("all")).listFiles()).not.toContain("partial");
  await repo.orch("clean");

  for (const command of ["resume", "integrate"]) expect((await repo.spawn([command], { cwd })).exitCode).toBe(0);
  expect(fs.readFileSync(join(cwd, "partial"), "utf8")).toBe("unsaved\n");
  expect(repo.processes()).toEqual([]);
});

test("a checkout that is renamed while its batch runs loses nothing", async () => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("A-1", { work: "[ $N = 1 ] && echo unsaved > partial; mark working; await go; finish" })],
  });
  const run = repo.orch("run", "all", "--detach");
  await Promise.all([run, repo.waitForMarker("working")]);
  const cwd = `${repo.root}-renamed`;
  fs.renameSync(repo.root, cwd);
  repo.createMarker("go");
  await repo.spawn(["status", "--watch"], { cwd });
  for (const command of ["resume", "integrate"])
    expect(await repo.spawn([command], { cwd })).toMatchObject({ exitCode: 0 });
  expect(fs.readFileSync(join(cwd, "partial"), "utf8")).toBe("unsaved\n");
  expect(fs.existsSync(repo.root)).toBe(false);
});

test("clean in a copy of a repository leaves the original's lanes alone", async () => {
  const repo = await createKilledBatch("echo unsaved > partial");
  fs.cpSync(repo.root, `${repo.root}-copy`, { recursive: true });
  await repo.spawn(["clean"], { cwd: `${repo.root}-copy` });
  expect((await repo.runCommand("resume")).show("partial")).toBe("unsaved");
});

test.each([
  ["the state directory", (repo) => fs.rmSync(join(repo.home, ".local"), { recursive: true })],
  ["the lane's visible files", (repo) => execaSync("rm -r lane-1/*", { shell: true, cwd: getLanesDirectory(repo) })],
])("deleting %s under a worker lands no deletion", async (_name, remove) => {
  const work = "[ $N = 1 ] && { echo > first; tick; mark working; await go; }; echo > out; finish";
  const repo = createTestRepository({ files: { "src/app": "" }, tasks: [createTaskFiles("A-1", { work, steps: 2 })] });
  await repo.orch("run", "all", "--detach");
  await repo.waitForStatus((now) => now.getTask("A-1").checkpoint);
  remove(repo);
  repo.createMarker("go");
  const batch = await repo.waitForBatchExit();
  expect(batch.listFiles()).toEqual(expect.arrayContaining(["README.md", "src/app", "first", "out"]));
  expect(batch.getNoticeText()).toContain("deleted or damaged");
});

test("a worker's own deletions land, and its git clean keeps the task's notes", async () => {
  const repo = createTestRepository({
    files: { "src/app": "" },
    tasks: [createTaskFiles("A-1", { work: "git clean -fdq; rm -r src; finish" })],
  });
  const batch = await repo.run("all");
  expect([batch.getTaskStates(), batch.listFiles().includes("src/app"), repo.countCalls("worker")]).toEqual([
    DONE,
    false,
    1,
  ]);
});

test.skipIf(process.getuid() !== 0)("a full lane disk pauses the batch, and charges no attempt", async () => {
  const work = "if [ $N = 1 ]; then echo kept > first; cat /dev/zero > node_modules; fi; echo > out; finish";
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { work })] });
  const mountPoint = join(repo.home, ".local");
  fs.mkdirSync(mountPoint);
  if (execaSync("mount", ["-t", "tmpfs", "-o", "size=4m", "tmpfs", mountPoint], { reject: false }).failed)
    skipForMissingRequirement("permission to mount a tmpfs", "run as root with CAP_SYS_ADMIN");
  try {
    const paused = await repo.run("all");
    expect(paused).toMatchObject({ state: "paused", pause: { reason: expect.stringContaining("disk is full") } });
    expect(paused.getTask("A-1")).toMatchObject({ state: "waiting", unfinished: 0, reworks: {} });
    execaSync("mount", ["-o", "remount,size=100m", mountPoint]);
    const batch = await repo.runCommand("resume");
    expect([batch.getTaskStates(), batch.show("first")]).toEqual([DONE, "kept"]);
  } finally {
    execaSync("umount", ["--lazy", mountPoint]);
  }
});

test("clean keeps a worker's stash, side branch and excluded files, and the user's branch under orch/", async () => {
  const work = `echo stashed > README.md; git stash -q; git switch -qc side; echo side > README.md; git commit -qam side
    git switch -q --detach HEAD~1; echo A=1 > .env.local; echo > out; finish`;
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { work })] });
  repo.git("branch", "orch/my-notes");
  const { id } = await repo.run("all");
  await repo.orch("integrate");
  await repo.orch("clean");
  expect(repo.git("branch", "--list", "--format=%(refname:short)", "orch/*")).toBe("orch/my-notes");
  const refs = repo.git("for-each-ref", "--format=%(refname)", "refs/orch").split("\n");
  expect(refs.map((ref) => repo.git("show", `${ref}:README.md`)).sort()).toEqual(["side", "stashed"]);
  expect(fs.readFileSync(join(getLanesDirectory(repo), "ignored", id, "A-1/1/.env.local"), "utf8")).toBe("A=1\n");
});

/** Replaces the batch's lane with one of format 1, a linked worktree, that holds unsaved files, a commit and a stash. */
function createLinkedLane(repo, { id, base }) {
  const store = join(repo.root, ".git/orch");
  const key = createHash("sha256").update(store).digest("hex").slice(0, 10);
  const root = join(repo.home, `.local/state/orchard/repo-${key}/lane-1`);
  for (const path of [getLanesDirectory(repo), join(store, "worktrees"), join(store, "lanes.json")])
    fs.rmSync(path, { recursive: true });
  const inputFile = join(store, "batches", id, "input.json");
  const input = JSON.parse(fs.readFileSync(inputFile, "utf8"));
  for (const name of ["detected", "sandbox", "sandboxPaths"]) delete input.settings[name];
  fs.writeFileSync(inputFile, JSON.stringify(input));

  repo.git("worktree", "add", "-q", "--detach", root, base);
  const gitDirectory = join(repo.root, ".git/worktrees/lane-1");
  fs.cpSync(join(gitDirectory, "index"), join(gitDirectory, "orch-index"));
  const script = "echo > committed; git add committed; git commit -qm mine; echo stashed > README.md; git stash create";
  const stash = execaSync(script, { shell: true, cwd: root, env: repo.env, extendEnv: false }).stdout;
  const lease = {
    ref: `refs/orch/${id}/A-1/1`,
    from: { commit: base, base },
    since: 0,
    force: [`${getTaskDirectory("A-1")}/PROMPT.md`],
    withhold: [],
    stamps: {},
    given: {},
  };
  const files = {
    [`${root}.gitdir`]: gitDirectory,
    [`${root}/README.md`]: "unsaved edit\n",
    [`${root}/local/report`]: "ignored\n",
    [`${gitDirectory}/orch-root`]: root,
    [`${gitDirectory}/orch-known`]: base,
    [`${gitDirectory}/orch-hold`]: JSON.stringify(lease),
    [`${gitDirectory}/orch-private/logs/refs/stash`]: `${"0".repeat(40)} ${stash} Test <test@example.invalid> 1 +0000\tWIP\n`,
  };
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(join(path, ".."), { recursive: true });
    fs.writeFileSync(path, text);
  }
  return stash;
}

test("a batch of format 1 with unsaved files in a linked worktree resumes with nothing lost", async () => {
  const repo = await createKilledBatch("true", { files: { ".gitignore": "local/\n" } });
  const stash = createLinkedLane(repo, await repo.getStatus());
  const batch = await repo.runCommand("resume");
  expect([batch.getTaskStates(), batch.show("README.md"), batch.show("committed")]).toEqual([DONE, "unsaved edit", ""]);
  expect(repo.git("for-each-ref", "--contains", stash, "refs/orch/found")).not.toBe("");
  expect(fs.readFileSync(join(getLanesDirectory(repo), "ignored", batch.id, "A-1/1/local/report"), "utf8")).toBe(
    "ignored\n",
  );
  expect(repo.git("worktree", "list").split("\n")).toHaveLength(1);
});

test.each([
  ["amends the base", "git rm -q old; git commit -q --amend --no-edit", ["kept", "out"]],
  ["resets softly", "git reset -q --soft HEAD~1; rm old", ["kept", "out"]],
  ["makes its checkout sparse", "git sparse-checkout set taskplane-tasks", ["kept", "old", "out"]],
  ["adds a worktree", "git worktree add -q --detach copy", ["kept", "old", "out"]],
  ["replaces a file with a pipe", "rm old; mkfifo old", ["kept", "out"]],
  ["names a file in Latin-1", "echo > \"$(printf 'caf\\351')\"", ['"caf\\351"', "kept", "old", "out"]],
])("a worker that %s lands exactly its edits", async (_name, work, expected) => {
  const repo = createTestRepository({
    files: { "src/kept": "" },
    tasks: [createTaskFiles("A-1", { work: `${work}; echo > out; finish` })],
  });
  repo.commit({ old: "", first: "", second: "" });
  const batch = await repo.run("all");
  const names = repo.git("-c", "core.quotePath=true", "ls-tree", "-r", "--name-only", batch.branch).split("\n");
  const own = names.filter((name) => !/^(taskplane-tasks|README|orch|first|second)/.test(name));
  expect(own.map((name) => name.replace("src/", "")).sort()).toEqual(expected);
});

test("clean keeps a batch that the user has checked out", async () => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1")] });
  const { branch } = await repo.run("all");
  repo.git("switch", "-q", "--detach", branch);
  expect((await repo.json("clean")).removed.filter((name) => name.startsWith("refs/"))).toEqual([]);
});

test("clean keeps commits that were made in an idle lane, and a stash in a submodule", async () => {
  const library = createTestRepository({ files: { "lib.txt": "" } });
  const work =
    "echo stashed > vendor/lib.txt; git -C vendor -c user.name=Agent -c user.email=agent@example.invalid stash -q; echo > out; finish";
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { work })] });
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor");
  repo.commit();
  await repo.run("all");
  const lane = join(getLanesDirectory(repo), "lane-1");
  repo.git("-C", lane, "commit", "-q", "--allow-empty", "-m", "Made later");
  await repo.orch("clean");
  expect(repo.git("log", "--format=%s", "--glob=refs/orch/found")).toContain("Made later");
  expect(repo.git("-C", "vendor", "log", "--format=%s", "--glob=refs/orch/found")).toContain("WIP on");
});
