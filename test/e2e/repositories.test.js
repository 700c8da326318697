import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { requireProgram } from "../support/programs.js";

const DONE = { "A-1": "done" };
const one = [createTaskFiles("A-1")];

async function expectLandsAndIntegrates(repo, options) {
  expect(await repo.spawn(["run", "all"], options)).toMatchObject({ exitCode: 0 });
  expect(await repo.spawn(["integrate"], options)).toMatchObject({ exitCode: 0 });
}

test("spaces, quotes and accents in paths, and a start from a subfolder", async () => {
  const repo = createTestRepository({
    name: "mön projét's",
    files: { "sub dir/é": "" },
    tasks: [createTaskFiles("A-1", { work: "echo > 'sub dir/ü \"x\".txt'; finish" })],
  });
  await expectLandsAndIntegrates(repo, {
    cwd: join(repo.root, "sub dir"),
    env: { ...repo.env, HOME: join(repo.dir, "hö me's") },
  });
  expect(repo.has('sub dir/ü "x".txt')).toBe(true);
});

test("no git identity, a detached HEAD, and no branch called main", async () => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("A-1", { work: "echo > out; git add out; git commit -qm mine && finish" })],
  });
  repo.git("config", "--remove-section", "user");
  repo.git("config", "user.useConfigOnly", "true");
  repo.git("branch", "-m", "trunk");
  repo.git("switch", "-q", "--detach");
  await expectLandsAndIntegrates(repo);
  expect(repo.git("log", "-1", "--format=%an %s")).toBe("Orchard task(A-1): Work of A-1");
});

test.each([
  ["a shallow clone", (repo, dir) => repo.git("clone", "-q", "--depth", "1", `file://${repo.root}`, dir)],
  ["a linked worktree", (repo, dir) => repo.git("worktree", "add", "-q", "-b", "feature", dir)],
])("a start from %s", async (_name, make) => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1"), createTaskFiles("B-1")] });
  const cwd = join(repo.dir, "other");
  make(repo, cwd);
  await expectLandsAndIntegrates(repo, { cwd });
  expect([repo.has("../other/B-1.txt"), repo.has("B-1.txt")]).toEqual([true, false]);
});

test("a repository with no commits gets the remedy", async () => {
  const repo = createTestRepository({ tasks: one });
  repo.git("switch", "-q", "--orphan", "empty");
  repo.write(createTaskFiles("A-1"));
  expect(await repo.orch("run", "all")).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining("no commits yet"),
  });
});

test("GIT_DIR from a hook reaches no child, and git opens no editor", async () => {
  const repo = createTestRepository({
    verify: 'cd "$TMPDIR" && git init -q --bare scratch && git -C scratch config core.x y',
    tasks: [createTaskFiles("A-1", { work: "echo > out; git add out; git commit; finish" })],
  });
  const decoy = join(repo.dir, "decoy.git");
  repo.git("init", "-q", "--bare", decoy);
  const listing = () => fs.readdirSync(decoy, { recursive: true }).join() + fs.readFileSync(join(decoy, "config"));
  const before = listing();
  const hang = "sleep 300; :";
  await expectLandsAndIntegrates(repo, {
    env: { ...repo.env, GIT_DIR: decoy, GIT_INDEX_FILE: join(decoy, "index"), EDITOR: hang, GIT_EDITOR: hang },
  });
  expect(listing()).toBe(before);
});

test("the user commits and switches branch while a task runs", async () => {
  const repo = createTestRepository({
    tasks: [
      createTaskFiles("A-1", { work: "mark working; await go; echo > out; finish" }),
      createTaskFiles("B-1", { needs: ["A-1"] }),
    ],
  });
  await repo.orch("run", "all", "--detach");
  await repo.waitForMarker("working");
  repo.commit({ mine: "" });
  repo.git("switch", "-qc", "elsewhere", "HEAD~2");
  repo.write({ "README.md": "editing" });
  repo.createMarker("go");
  expect((await repo.waitForBatchExit()).getTaskStates()).toEqual({ "A-1": "done", "B-1": "done" });
  repo.git("switch", "-q", "main");
  expect((await repo.orch("integrate")).exitCode).toBe(0);
  expect([repo.has("mine"), repo.has("out"), repo.read("README.md")]).toEqual([true, true, "editing"]);
});

test("the orch branch is not moved under a user who has it checked out", async () => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { work: "await go; echo > out; finish" })] });
  const { branch } = await repo.run("all", "--detach");
  repo.git("switch", "-q", branch);
  const before = repo.snapshotCheckout();
  repo.createMarker("go");
  expect((await repo.waitForBatchExit()).pause.reason).toContain("is checked out");
  expect(repo.snapshotCheckout()).toEqual(before);
  repo.git("switch", "-q", "main");
  expect((await repo.runCommand("resume")).getTaskStates()).toEqual(DONE);
});

test.each([
  ["commits", "echo > out; git add -A; git commit -qm one; echo > more; finish"],
  [
    "commits on a branch of its own",
    "git switch -qc mine; echo > out; git add -A; git commit -qm one; echo > more; finish",
  ],
  ["goes back to an older commit", "git checkout -q --detach main; echo > out; echo > more; finish"],
  [
    "commits to the orch branch",
    "git switch -q \"$(git branch --list --format='%(refname:short)' 'orch/*')\"; echo > out; git add out; git commit -qm unverified; echo > more; finish",
  ],
  ["removes its .git", "rm .git; echo > out; echo > more; finish"],
  ["makes a repository inside", "git init -q more-dir; echo > more-dir/file; echo > out; echo > more; finish"],
  [
    "leaves a merge half done",
    'echo > out; echo > more; git rev-parse main > "$(git rev-parse --git-dir)/MERGE_HEAD"; finish',
  ],
])("a worker that %s still lands one commit, and undoes no other task", async (name, work) => {
  const repo = createTestRepository({
    config: { lanes: 1 },
    tasks: [
      createTaskFiles("A-1"),
      createTaskFiles("B-1", { needs: ["A-1"], work }),
      createTaskFiles("C-1", { needs: ["B-1"] }),
    ],
  });
  const batch = await repo.run("all");
  expect(batch.listCommitSubjects()).toEqual(["A-1", "B-1", "C-1"].map((id) => `task(${id}): Work of ${id}`));
  expect(batch.listFiles()).toEqual(
    expect.arrayContaining([
      "A-1.txt",
      "out",
      "more",
      "C-1.txt",
      ...(name.includes("inside") ? ["more-dir/file"] : []),
    ]),
  );
});

test("workers that stash and set config touch neither the user's nor each other's", async () => {
  const stashes = (id, before, after) =>
    createTaskFiles(id, {
      work: `echo ${id} > ${id}; git config user.name Intruder; ${before}; git stash -qu; mark ${id}; await B-1; ${after}; git stash pop -q; mark popped; finish`,
    });
  const repo = createTestRepository({
    tasks: [stashes("A-1", "true", "true"), stashes("B-1", "await A-1", "await popped")],
  });
  repo.write({ "README.md": "the user's" });
  repo.git("stash", "-q");
  const before = repo.snapshotCheckout();
  const batch = await repo.run("all");
  expect(repo.snapshotCheckout()).toEqual(before);
  for (const { id, commit } of batch.tasks)
    expect(repo.git("show", "--name-only", "--format=", commit, "--", ":!taskplane-tasks")).toBe(id);
});

test("what a worker leaves in its stash is saved too", async () => {
  const repo = createTestRepository({
    tasks: [
      createTaskFiles("A-1", { work: "echo forgotten > README.md; git stash -q -- README.md; echo > out; finish" }),
    ],
  });
  await repo.run("all");
  expect(repo.git("log", "--format=%s", "-Sforgotten", "-m", "--glob=refs/orch", "--", "README.md")).toContain("WIP");
});

test("the pre-commit hook is a gate, and what it rewrites lands", async () => {
  const hook =
    "#!/bin/sh\ngit diff --cached --name-only | grep -qx bad && { echo 'bad is banned'; exit 1; }\necho formatted > out\n";
  const repo = createTestRepository({
    files: { ".husky/pre-commit": hook },
    tasks: [
      createTaskFiles("A-1", { work: "echo > out; finish" }),
      createTaskFiles("B-1", { work: "echo > bad; finish" }),
    ],
  });
  repo.git("config", "core.hooksPath", ".husky");
  const batch = await repo.run("all");
  expect(batch.show("out")).toBe("formatted");
  expect(batch.getTask("B-1")).toMatchObject({
    state: "failed",
    gate: "hook",
    reason: expect.stringContaining("bad is banned"),
  });
});

test("commits are signed, and a signer that fails pauses the batch with its message", async () => {
  const repo = createTestRepository({ tasks: one });
  const signer = `#!/bin/sh\ncat >/dev/null\n[ -e "$TEST_ROOT/marks/unlocked" ] || { echo 'the key is locked' >&2; exit 1; }\nprintf '\\n[GNUPG:] SIG_CREATED \\n' >&2\nprintf -- '-----BEGIN PGP SIGNATURE-----\\nx\\n-----END PGP SIGNATURE-----\\n'\n`;
  repo.write({ "../signer": signer });
  repo.git("config", "gpg.program", join(repo.dir, "signer"));
  repo.git("config", "commit.gpgSign", "true");
  expect(await repo.run("all")).toMatchObject({
    state: "paused",
    pause: { reason: expect.stringContaining("could not be signed") },
  });
  repo.createMarker("unlocked");
  expect(repo.git("cat-file", "commit", (await repo.runCommand("resume")).branch)).toContain("gpgsig");
  expect(repo.countCalls("worker")).toBe(1);
});

test("submodules are initialized, and a change inside one is saved and refused", async () => {
  const library = createTestRepository({ files: { "lib.txt": "library\n" } });
  const repo = createTestRepository({
    verify: "grep -q library vendor/lib.txt",
    tasks: [
      createTaskFiles("A-1"),
      createTaskFiles("B-1", { work: "echo mine >> vendor/lib.txt; echo > out; finish" }),
    ],
  });
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor");
  repo.commit();
  const before = repo.snapshotCheckout();
  const batch = await repo.run("all");
  expect(batch.getTaskStates()).toEqual({ "A-1": "done", "B-1": "blocked" });
  expect(batch.getTask("B-1").reason).toContain("submodule vendor");
  const saved = repo.git("for-each-ref", "--format=%(refname)", `refs/orch/${batch.id}/B-1/1-in`);
  expect(repo.git("show", `${saved}:lib.txt`)).toBe("library\nmine");
  expect(repo.snapshotCheckout()).toEqual(before);
  expect((await repo.json("clean")).removed.filter((path) => path.includes("lane-"))).toHaveLength(2);
});

test("LFS files are whole in lanes, and land as pointers however large", async () => {
  const repo = createTestRepository({
    verify: "grep -q content old.bin",
    tasks: [createTaskFiles("A-1", { work: "head -c 11000000 /dev/zero > new.bin; finish" })],
  });
  requireProgram("git-lfs", repo);
  repo.git("lfs", "install", "--local");
  repo.commit({ ".gitattributes": "*.bin filter=lfs diff=lfs merge=lfs -text\n", "old.bin": "content\n" });
  expect((await repo.run("all")).show("new.bin")).toMatch(/^version https:\/\/git-lfs/);
  await repo.orch("integrate");
  expect(fs.statSync(join(repo.root, "new.bin")).size).toBe(11_000_000);
});

test("CRLF conversion changes no file that the task did not", async () => {
  const repo = createTestRepository({ files: { ".gitattributes": "*.sh eol=lf\n" }, tasks: one });
  repo.git("config", "core.autocrlf", "true");
  const { branch } = await repo.run("all");
  expect(
    repo
      .git("show", "--name-only", "--format=", branch)
      .split("\n")
      .map((path) => path.split("/").at(-1)),
  ).toEqual(["A-1.txt", ".DONE", "STATUS.md"]);
});

test(".worktreeinclude files reach lanes, and neither commits nor logs", async () => {
  const work = "cat .env; : > .gitignore; git add -f .env; echo > out; finish";
  const repo = createTestRepository({
    files: { ".gitignore": ".env\n", ".worktreeinclude": ".env\n" },
    verify: "cat .env",
    tasks: [createTaskFiles("A-1", { work })],
  });
  repo.write({ ".env": "DB_PASSWORD=correct-horse\n" });
  expect((await repo.run("all")).getTaskStates()).toEqual(DONE);
  expect(repo.git("log", "--all", "--format=%h", "--", ".env")).toBe("");
  const { stdout } = await repo.orch("logs", "A-1");
  expect(stdout).toContain("DB_PASSWORD=[secret]");
  expect(stdout).not.toContain("correct-horse");
});

test("setup installs once in each worktree, again when a lockfile changes, and commits nothing", async () => {
  const install = 'echo $ORCH_LANE >> "$TEST_ROOT/installs"; mkdir node_modules; cp yarn.lock node_modules/installed';
  const config = { lanes: 1, setup: `test -d node_modules || { ${install}; }; echo > built` };
  const tasks = [
    createTaskFiles("A-1"),
    createTaskFiles("B-1", { needs: ["A-1"] }),
    createTaskFiles("C-1", { needs: ["B-1"], work: "echo 2 > yarn.lock; finish" }),
  ];
  const repo = createTestRepository({
    files: { "yarn.lock": "1\n" },
    config,
    verify: "cmp yarn.lock node_modules/installed",
    tasks,
  });
  await repo.run("A-1");
  const batch = await repo.run("all");
  expect(batch.exitCode).toBe(0);
  expect(repo.read("../installs").trim().split("\n").sort()).toEqual(["lane-1", "verify-1", "verify-1"]);
  expect(batch.listFiles()).not.toContain("built");
});

test("a setup that fails is not blamed on a task", async () => {
  const repo = createTestRepository({ config: { setup: "echo no registry; exit 1" }, tasks: one });
  expect(await repo.run("all")).toMatchObject({
    state: "paused",
    pause: { reason: expect.stringContaining("no registry") },
    tasks: [{ state: "waiting" }],
  });
  expect(repo.countCalls("worker")).toBe(0);
});

test("a monorepo's verify sees the lane's packages, and not the checkout's", async () => {
  const files = {
    ".gitignore": "node_modules\n",
    "package.json": JSON.stringify({ workspaces: ["packages/*"], scripts: { test: "node -e \"require('lib')\"" } }),
    "packages/lib/package.json": JSON.stringify({ name: "lib", version: "1.0.0" }),
    "packages/lib/index.js": "",
  };
  const env = { npm_config_offline: "true", npm_config_audit: "false", npm_config_update_notifier: "false" };
  const repo = createTestRepository({
    files,
    env,
    config: { verify: undefined },
    tasks: [
      createTaskFiles("A-1", {
        work: "echo 'throw 1' > packages/lib/index.js; [ $N = 1 ] || echo 1 > packages/lib/index.js; finish",
      }),
    ],
  });
  repo.write({ "node_modules/lib/index.js": "" });
  expect((await repo.run("all")).getTask("A-1")).toMatchObject({ state: "done", reworks: { verify: 1 } });
});

test("sixteen lanes start together, each with its own ports and temp folder, despite a transient git lock", async () => {
  const work = 'echo "$PORT $TMPDIR $COMPOSE_PROJECT_NAME" > $ORCH_TASK_ID.txt; mark $ORCH_TASK_ID; await go; finish';
  const ids = Array.from({ length: 16 }, (_, i) => `A-${i + 1}`);
  const repo = createTestRepository({ tasks: ids.map((id) => createTaskFiles(id, { work })) });
  const { branch } = await repo.run("all", "--lanes", "16", "--detach");
  for (const id of ids) await repo.waitForMarker(id);
  repo.write({ [`.git/refs/heads/${branch}.lock`]: "", ".git/index.lock": "" });
  repo.createMarker("go");
  await repo.waitForStatus((now) => now.tasks.some(({ phase }) => phase === "queue"));
  fs.rmSync(join(repo.root, `.git/refs/heads/${branch}.lock`));
  const batch = await repo.waitForBatchExit();
  const words = ids.flatMap((id) => batch.show(`${id}.txt`).split(" "));
  expect(new Set(words).size).toBe(48);
  expect(repo.has(".git/index.lock")).toBe(true);
});

test("what a task adds to a folder that setup made, or changes of setup's files, is its work", async () => {
  const work = "echo > data/new; echo mine >> data/seed; finish";
  const repo = createTestRepository({
    config: { setup: "mkdir data; echo > data/seed; echo > data/stamp" },
    tasks: [createTaskFiles("A-1", { work })],
  });
  expect((await repo.run("all")).listFiles().filter((path) => path.startsWith("data"))).toEqual([
    "data/new",
    "data/seed",
  ]);
});
