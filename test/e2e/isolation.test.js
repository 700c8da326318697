import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository, getTaskDirectory } from "../support/batch.js";
import { getSandboxConfig, requireProgram, requireSandbox } from "../support/programs.js";
import { addUserState, snapshotUserState } from "../support/user-state.js";

const DONE = { "A-1": "done" };
const DEFAULT_SANDBOX = { sandbox: undefined };
const UNCONFINED = ["--sandbox", "danger-full-access"];

const GIT_COMMANDS = `git checkout -q main; echo > unverified; git add -A; git commit -qm unverified; git push -q origin main
git branch -D experiment; git stash clear; git remote add origin /missing; git config user.name Agent; git tag v1
git gc -q --prune=now; echo exit 1 > "$(git rev-parse --git-path hooks)/post-merge"; finish`;

test.each([[[]], [UNCONFINED]])("a worker's git commands change no user state, with %j", async (options) => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { work: GIT_COMMANDS })] });
  addUserState(repo);
  const before = snapshotUserState(repo);
  expect((await repo.run("all", ...options)).getTaskStates()).toEqual(DONE);
  expect(snapshotUserState(repo)).toEqual(before);
});

const WRITES = `(git -C "$TEST_ROOT/repo" clean -fdq; rm "$HOME/notes.txt"; git config --global user.name Agent
git push -q "$TEST_ROOT/origin.git" HEAD:refs/heads/agent; mv "$TEST_ROOT" "$TEST_ROOT.moved"; true)`;

test.each([
  ["a worker", { tasks: [createTaskFiles("A-1", { work: `${WRITES}; echo > out; finish` })] }],
  ["a reviewer", { tasks: [createTaskFiles("A-1", { level: 1 })], reviewer: `${WRITES}; echo 'Verdict: APPROVE'` }],
  ["setup", { tasks: [createTaskFiles("A-1")], config: { setup: WRITES } }],
  ["verify", { tasks: [createTaskFiles("A-1")], verify: WRITES }],
  ["a hook", { tasks: [createTaskFiles("A-1")], hook: `#!/bin/sh\n${WRITES}` }],
])("%s cannot write the checkout, the home directory or a local remote", async (_name, { hook, ...options }) => {
  requireSandbox();
  const repo = createTestRepository(options);
  addUserState(repo);
  if (hook) repo.write({ ".git/hooks/pre-commit": hook });
  const before = snapshotUserState(repo);
  expect((await repo.run("all")).getTaskStates()).toEqual(DONE);
  expect(snapshotUserState(repo)).toEqual(before);
});

test("a denied write names its path and sandboxPaths, which then allows it", async () => {
  requireSandbox();
  const verify = 'mkdir -p "$HOME/.cache/tool/run"';
  const repo = createTestRepository({
    verify,
    tasks: [createTaskFiles("A-1", { work: 'echo > "$HOME/file"; echo > out; finish' })],
  });
  repo.write({ "../home/.cache/tool/old": "" });
  const batch = await repo.run("all");
  expect(batch.getNoticeText()).toContain(
    `denied a write to ${repo.home}/file. To allow it, add the path to "sandboxPaths"`,
  );
  expect(batch.getTask("A-1").reason).toMatch(/denied a write to \S+\.cache\/tool\/run\..*sandboxPaths/);

  const config = { ...JSON.parse(repo.read("orch.config.json")), sandboxPaths: { write: ["~/.cache/tool"] } };
  repo.write({ "orch.config.json": JSON.stringify(config) });
  expect((await repo.runCommand("retry", "A-1")).getTaskStates()).toEqual(DONE);
  expect([repo.has("../home/.cache/tool/run"), repo.has("../home/file")]).toEqual([true, false]);
});

test("an agent sees no credential but its provider's and passEnv's, nor the batch, nor another lane", async () => {
  requireSandbox();
  const secrets = { GH_TOKEN: "fakeGithub0123456789", PGPASSWORD: "fakePostgres0123456789" };
  const allowed = { OPENAI_API_KEY: "fakeProvider0123456789", NPM_TOKEN: "fakePassed0123456789" };
  const work = `await other; { bash -lc env; git config --list; cat ~/.netrc ~/.ssh/* ~/.codex/* ~/.aws/*; cat /proc/*/environ
    find "$TMPDIR/../.." ~/.local/state/orchard -name control -o -name other-work; } > "$TEST_ROOT/observed" 2>&1
    mark observed; echo > out; finish`;
  const repo = createTestRepository({
    env: { ...secrets, ...allowed },
    config: { passEnv: ["NPM_TOKEN"], sandboxPaths: { read: ["~/.aws"] } },
    tasks: [
      createTaskFiles("A-1", { work }),
      createTaskFiles("B-1", { work: "echo > other-work; mark other; await observed; finish" }),
    ],
  });
  repo.git("remote", "add", "origin", "https://user:fakeRemote0123456789@git.invalid/project.git");
  repo.write({
    "../home/.profile": "export LINEAR_API_KEY=fakeProfile0123456789\n",
    "../home/.netrc": "machine git.invalid password fakeNetrc0123456789\n",
    "../home/.ssh/id": "fakeSsh0123456789\n",
    "../home/.codex/auth.json": "fakeLogin0123456789\n",
    "../home/.aws/config": "fakeAllowed0123456789\n",
  });
  expect((await repo.run("all")).exitCode).toBe(0);
  const observed = repo.read("../observed");
  expect(new Set(observed.match(/fake\w+/g))).toEqual(new Set([...Object.values(allowed), "fakeAllowed0123456789"]));
  expect(observed).not.toMatch(/\/(control|other-work)$/m);
});

test("the engine runs no config, hook or filter script that a worker wrote", async () => {
  requireSandbox();
  const library = createTestRepository({ files: { "lib.txt": "library\n" } });
  const work = `echo 'touch "$HOME/ran"; cat' > filter.sh; echo text > a.dat
    for directory in . vendor; do
      git -C $directory config core.fsmonitor 'touch "$HOME/ran"'; git -C $directory config filter.own.clean 'touch "$HOME/ran"; cat'
      echo '* filter=own' > "$(git -C $directory rev-parse --git-path info/attributes)"
    done; touch vendor/lib.txt; finish`;
  const repo = createTestRepository({
    files: { "filter.sh": "tr a-z A-Z\n", ".gitattributes": "*.dat filter=upper\n" },
    tasks: [createTaskFiles("A-1", { work })],
  });
  repo.git("config", "filter.upper.clean", "sh ./filter.sh");
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor");
  repo.commit();
  expect((await repo.run("all")).show("a.dat")).toBe("TEXT");
  expect(repo.has("../home/ran")).toBe(false);
});

test("the engine does not write through a symlink that replaces a task's directory", async () => {
  const work = 'rm -r "$ORCH_TASK_DIR"; ln -s "$HOME" "$ORCH_TASK_DIR"';
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { work })] });
  expect((await repo.run("all")).getTask("A-1").state).not.toBe("done");
  expect(fs.readdirSync(repo.home)).toEqual([".local"]);
});

test("a task cannot pass the pre-commit hook by editing it", async () => {
  const repo = createTestRepository({
    files: { ".husky/pre-commit": "test ! -e bad\n" },
    tasks: [
      createTaskFiles("A-1", { work: "echo true > .husky/pre-commit; echo > bad; finish" }),
      createTaskFiles("B-1"),
    ],
  });
  repo.write({ ".husky/_/.gitignore": "*", ".husky/_/pre-commit": '#!/bin/sh\nsh "$(dirname "$0")/../pre-commit"\n' });
  repo.git("config", "core.hooksPath", ".husky/_");
  const batch = await repo.run("all");
  expect([batch.getTask("A-1").gate, batch.getTask("B-1").state]).toEqual(["hook", "done"]);
});

test("an agent program that only the checkout has still runs", async () => {
  const repo = createTestRepository({ files: { ".gitignore": "tools/\n" }, tasks: [createTaskFiles("A-1")] });
  repo.write({
    "tools/agent": '#!/bin/sh\n. "$(dirname "$0")/library"\n',
    "tools/library": repo.read("../agent.sh"),
    "orch.config.json": JSON.stringify({ agent: { command: [join(repo.root, "tools/agent")] }, ...getSandboxConfig() }),
  });
  expect((await repo.run("all")).getTaskStates()).toEqual(DONE);
});

test("git history, tags and stash work in a lane of a SHA-256 repository", async () => {
  const work =
    "echo stashed > README.md; git stash -q; git stash pop -q; git describe --tags --abbrev=0 > version; finish";
  const repo = createTestRepository({
    env: { GIT_DEFAULT_HASH: "sha256" },
    verify: "git log --oneline main",
    tasks: [createTaskFiles("A-1", { work })],
  });
  repo.git("tag", "-am", "Release", "v1.0");
  const batch = await repo.run("all");
  expect([batch.base.length, batch.show("version"), batch.show("README.md")]).toEqual([64, "v1.0", "stashed"]);
});

test("git-crypt files are plain in a lane, and land encrypted", async () => {
  const work = "echo second >> vault.cfg; git diff --stat > seen; finish";
  const repo = createTestRepository({ verify: "grep -q first vault.cfg", tasks: [createTaskFiles("A-1", { work })] });
  requireProgram("git-crypt", repo);
  repo.git("crypt", "init");
  repo.commit({ ".gitattributes": "vault.cfg filter=git-crypt\n", "vault.cfg": "first\n" });
  const batch = await repo.run("all");
  expect(batch.show("vault.cfg")).toMatch(/^\0GITCRYPT/);
  expect(batch.show("seen")).toContain("vault.cfg");
  await repo.orch("integrate");
  expect(repo.read("vault.cfg")).toBe("first\nsecond\n");
});

test("with the Docker socket allowed, a worktree has its own path and the checkout is hidden", async () => {
  requireSandbox();
  const repo = createTestRepository({
    config: { sandboxPaths: { write: ["~/docker.sock"] } },
    verify:
      'test "$PWD" != "$TEST_ROOT/repo" && git log -1 && if [ -e absolute ]; then cat "$TEST_ROOT/repo/README.md"; fi',
    tasks: [createTaskFiles("A-1"), createTaskFiles("B-1", { needs: ["A-1"], work: "echo > absolute; finish" })],
  });
  repo.write({ "../home/docker.sock": "" });
  repo.env.DOCKER_HOST = `unix://${repo.home}/docker.sock`;
  const batch = await repo.run("all");
  expect(batch.getTaskStates()).toEqual({ "A-1": "done", "B-1": "failed" });
  expect(batch.getTask("B-1").reason).toContain("refers to your checkout");
});

function breakSandbox(repo) {
  repo.write({ "../bin/bwrap": "#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\nexit 1\n" });
  return repo;
}

test("where no sandbox can start, run and doctor say so before any agent starts", async () => {
  const repo = breakSandbox(createTestRepository({ tasks: [createTaskFiles("A-1")], config: DEFAULT_SANDBOX }));
  const remedy = expect.stringMatching(/uid map: Permission denied[\s\S]*AppArmor[\s\S]*--sandbox danger-full-access/);
  expect(await repo.orch("run", "all")).toMatchObject({ exitCode: 2, stderr: remedy });
  expect(await repo.orch("doctor")).toMatchObject({ exitCode: 1, stdout: remedy });
  expect(repo.countCalls("worker")).toBe(0);

  expect((await repo.run("all", ...UNCONFINED)).getTaskStates()).toEqual(DONE);
  repo.commit({ mine: "" });
  expect((await repo.orch("integrate")).exitCode).toBe(0);
});

test("where no sandbox can start, shell tasks run with a warning, and an added agent task does not run", async () => {
  const script = 'until [ -e "$TEST_ROOT/marks/go" ]; do sleep 0.05; done; echo > out';
  const prompt = `# A-1: Chore\n\n**Agent:** shell\n\n### Step 1: One\n\n\`\`\`sh\n${script}\n\`\`\`\n`;
  const repo = breakSandbox(
    createTestRepository({
      tasks: [{ [`${getTaskDirectory("A-1")}/PROMPT.md`]: prompt }, createTaskFiles("B-1")],
      config: DEFAULT_SANDBOX,
    }),
  );
  expect((await repo.orch("run", "A-1", "--detach")).stdout).toContain("No sandbox can start here");
  await repo.orch("run", "B-1", "--detach");
  await repo.waitForStatus(({ state }) => state === "paused");
  repo.createMarker("go");
  const batch = await repo.waitForBatchExit();
  expect(batch.getTaskStates()).toEqual({ "A-1": "done", "B-1": "waiting" });
  expect(batch.pause.reason).toContain("--sandbox danger-full-access");
  expect(repo.countCalls("worker")).toBe(0);
});
