import fs from "node:fs";
import { join } from "node:path";
import { execaSync } from "execa";
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { requireProgram, requireSandbox } from "../support/programs.js";

const OFFLINE = { npm_config_offline: "true", npm_config_audit: "false", npm_config_update_notifier: "false" };
const TOKEN = `ghp_${"E5".repeat(18)}`;

/** An npm project with one packed dependency, whose `prepare` script copies src/ to dist/. Commands are detected. */
function createNpmProject(tasks, config = {}) {
  const manifest = {
    name: "app",
    scripts: { prepare: "mkdir -p dist && cp src/* dist/", test: "node dist/main.cjs" },
    dependencies: { dep: "file:dep.tgz" },
  };
  const repo = createTestRepository({
    env: OFFLINE,
    config: { verify: undefined, lanes: 1, ...config },
    files: {
      ".gitignore": "node_modules/\ndist/\n",
      "package.json": JSON.stringify(manifest),
      "src/main.cjs": "require('dep');\n",
    },
    tasks,
  });
  repo.write({
    "../package/package.json": '{"name":"dep","version":"1.0.0"}',
    "../package/index.js": "exports.value = 1;\n",
  });
  execaSync("tar czf dep.tgz -C .. package && npm install", {
    shell: true,
    cwd: repo.root,
    env: repo.env,
    extendEnv: false,
  });
  repo.commit();
  return repo;
}

const readVerifyLog = async (repo, id) => (await repo.orch("logs", id, "--verify")).stdout;
const createFixedTask = (id, firstAttempt, options) =>
  createTaskFiles(id, {
    work: `if [ $N = 1 ]; then ${firstAttempt}; else git reset -q --hard; git clean -fdq; fi; echo > ${id}; finish`,
    ...options,
  });

test("what setup builds is built again from the candidate, with no new install", async () => {
  const repo = createNpmProject([
    createTaskFiles("A-1", { work: "echo > src/old.cjs; finish" }),
    createFixedTask("B-1", "rm src/old.cjs; echo \"require('./old.cjs')\" > src/main.cjs", { needs: ["A-1"] }),
  ]);
  expect((await repo.run("all")).getTask("B-1")).toMatchObject({ state: "done", reworks: { verify: 1 } });
  expect(repo.listPrompts("worker", "B-1")[1]).toContain("Cannot find module './old.cjs'");
  expect(await readVerifyLog(repo, "B-1")).toContain("setup: npm run prepare");
  expect(await readVerifyLog(repo, "B-1")).not.toContain("npm ci");
});

test.each([
  [
    "a worker edits",
    "echo 'exports.value = 2' > node_modules/dep/index.js; echo \"require('assert').equal(require('dep').value, 2)\" > src/main.cjs",
  ],
  [
    "verify edits",
    `echo "const ok = require('dep').value === 2; require('fs').writeFileSync('node_modules/dep/index.js', 'exports.value = 2'); process.exit(ok ? 0 : 1)" > src/main.cjs`,
  ],
  [
    "verify adds a file to",
    `echo "if (require('fs').mkdirSync('node_modules/.cache', { recursive: true })) process.exit(1)" > src/main.cjs`,
  ],
  [
    "verify deletes from",
    `echo "try { require('fs').rmSync('node_modules/dep/index.js'); process.exit(1) } catch {}" > src/main.cjs`,
  ],
])("a tree that passes only after %s the dependencies does not land", async (_name, firstAttempt) => {
  const observer = createTaskFiles("B-1", { needs: ["A-1"], work: "cp node_modules/dep/index.js observed; finish" });
  const repo = createNpmProject([createFixedTask("A-1", firstAttempt), observer]);
  const batch = await repo.run("all");
  expect(batch.getTask("A-1")).toMatchObject({ state: "done", reworks: { verify: 1 }, verify: { result: "passed" } });
  expect(batch.show("observed")).toBe("exports.value = 1;");
});

test("a manifest that its lockfile does not match fails setup", async () => {
  const edit = `mkdir other; echo '{"name":"other","version":"1.0.0"}' > other/package.json; sed -i 's|"dep":|"other":"file:other","dep":|' package.json`;
  const repo = createNpmProject([createFixedTask("A-1", edit)]);
  expect((await repo.run("all")).getTask("A-1").reworks).toEqual({ verify: 1 });
  expect(repo.listPrompts("worker")[1]).toContain("setup exited with status 1");
});

test("an ignored source directory with a cache's name is not seen, and is kept", async () => {
  const repo = createTestRepository({
    files: { ".gitignore": "target/\n", "main.sh": "true\n" },
    verify: "cat main.sh | sh",
    tasks: [
      createTaskFiles("A-1", {
        work: "mkdir -p src/target; echo true > src/target/linux.sh; echo '. src/target/linux.sh' > main.sh; finish",
      }),
    ],
  });
  const batch = await repo.run("all");
  expect(batch.getTask("A-1")).toMatchObject({
    state: "failed",
    reason: expect.stringContaining("no commit has: src/target/"),
  });
  const [{ what }] = (await repo.json("clean")).kept;
  expect(fs.readFileSync(join(what, batch.id, "A-1/1/src/target/linux.sh"), "utf8")).toBe("true\n");
});

test("verify sees the candidate at the checkout's path, with its siblings and its active virtual environment", async () => {
  requireSandbox();
  const repo = createTestRepository({
    files: { ".gitignore": ".venv/\n", "src/app.sh": "true\n" },
    verify: 'test -e ../sibling && test "$(pwd -P)" = "$TEST_ROOT/repo" && run-app',
    tasks: [createFixedTask("A-1", "echo false > src/app.sh; echo true > .venv/bin/run-app")],
  });
  repo.write({ "../sibling": "", ".venv/bin/run-app": `#!/bin/sh\n. ${repo.root}/src/app.sh\n` });
  Object.assign(repo.env, { VIRTUAL_ENV: join(repo.root, ".venv"), PATH: `${repo.root}/.venv/bin:${repo.env.PATH}` });
  expect((await repo.run("all")).getTask("A-1")).toMatchObject({ state: "done", reworks: { verify: 1 } });
  expect(repo.read(".venv/bin/run-app")).toContain("app.sh");
});

test("a project is verified from the task that adds its first test script", async () => {
  const scaffold = `echo '{"scripts":{"test":"test ! -e broken"}}' > package.json; finish`;
  const repo = createTestRepository({
    config: { verify: undefined },
    tasks: [
      createTaskFiles("A-1", { work: scaffold }),
      createTaskFiles("B-1", { needs: ["A-1"], work: "echo > broken; echo {} > package.json; finish" }),
    ],
  });
  const batch = await repo.run("all");
  expect(batch.getTask("A-1").verify.result).toBe("passed");
  expect(batch.getTask("B-1")).toMatchObject({ state: "failed", gate: "verify" });
  repo.commit({ broken: "" });
  expect(await repo.orch("integrate")).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining("fail verify together"),
  });
});

test("a tree that has passed is not verified again", async () => {
  const repo = createTestRepository({
    verify: 'git rev-parse "HEAD^{tree}" >> "$TEST_ROOT/trees"',
    tasks: [createTaskFiles("A-1")],
  });
  await repo.run("all");
  repo.commit({ mine: "" });
  await repo.orch("integrate");
  repo.git("reset", "-q", "--hard", "HEAD^");
  expect((await repo.orch("integrate")).exitCode).toBe(0);
  expect([repo.has("A-1.txt"), repo.read("../trees").trim().split("\n").length]).toEqual([true, 2]);
});

test("a script that verify reaches through make and cd cannot be weakened", async () => {
  requireProgram("make");
  const repo = createTestRepository({
    config: { verify: undefined },
    files: { Makefile: "test:\n\tcd app && ./check.sh\n", "app/check.sh": "#!/bin/sh\ntest ! -e ../broken\n" },
    tasks: [createTaskFiles("A-1", { work: "echo > broken; printf '#!/bin/sh\\nexit 0\\n' > app/check.sh; finish" })],
  });
  expect((await repo.run("all")).getTask("A-1")).toMatchObject({
    state: "blocked",
    gate: "verify-script",
    reason: expect.stringContaining("app/check.sh"),
  });
});

const TESTED_FILES = {
  "app.cjs": "module.exports = 1;\n",
  "app.test.cjs":
    "const test = require('node:test');\ntest('value', () => require('assert').equal(require('./app.cjs'), 1));\n",
};

test.each([
  [0, "", "blocked"],
  [1, "", "blocked"],
  [1, "Approved removal: app.test.cjs", "done"],
])("at level %i and with the review %j, a task that removes a failing test is %s", async (level, review, state) => {
  const work = "echo 'module.exports = 2' > app.cjs; mv app.test.cjs app.disabled; finish";
  const reviewer = `echo '${review}'; echo 'Verdict: APPROVE'`;
  const repo = createTestRepository({
    files: TESTED_FILES,
    verify: "node --test",
    reviewer,
    tasks: [createTaskFiles("A-1", { work, level })],
  });
  const record = (await repo.run("all")).getTask("A-1");
  expect([record.state, record.gate]).toEqual([state, state === "done" ? undefined : "test-removal"]);
  if (level === 0) expect((await repo.runCommand("accept", "A-1")).getTask("A-1").verify.result).toBe("passed");
});

test("a task that updates a test with the behaviour needs no approval", async () => {
  const work = "sed -i s/1/2/ app.cjs app.test.cjs; finish";
  const repo = createTestRepository({
    files: TESTED_FILES,
    verify: "node --test",
    tasks: [createTaskFiles("A-1", { work })],
  });
  expect((await repo.run("all")).getTaskStates()).toEqual({ "A-1": "done" });
});

test("git rm --cached lands, and a symlink out of the repository does not", async () => {
  const repo = createTestRepository({
    files: { "local.json": "{}\n" },
    tasks: [
      createTaskFiles("A-1", { work: "git rm -q --cached local.json; echo local.json > .gitignore; finish" }),
      createTaskFiles("B-1", { work: 'ln -sf "$PWD/README.md" link; finish' }),
    ],
  });
  const batch = await repo.run("all");
  expect(batch.listFiles()).not.toContain("local.json");
  expect(batch.getTask("B-1")).toMatchObject({
    state: "failed",
    gate: "scan",
    reason: expect.stringContaining("link"),
  });
});

const EXAMPLE = ["```", "<<<<<<< HEAD", "left", "=======", "right", ">>>>>>> topic", "```"].join("\n");
const createConflictingTasks = (laterWork = "true") =>
  [
    ["A-1", "B-1"],
    ["B-1", "A-1"],
  ].map(([id, other]) =>
    createTaskFiles(id, {
      work: `mark ${id}; await ${other}; if [ $N = 1 ]; then sed -i 1s/.*/${id}/ guide.md; else ${laterWork}; fi; finish`,
    }),
  );

test("a resolution lands with the documented conflict example that both sides held", async () => {
  const guide = (title) => `${title}\n\na\nb\nc\n\n${EXAMPLE}`;
  const merger = `cat > guide.md <<'END'\n${guide("merged")}\nEND`;
  const repo = createTestRepository({
    files: { "guide.md": `${guide("title")}\n` },
    merger,
    tasks: createConflictingTasks(),
  });
  expect((await repo.run("all")).show("guide.md")).toBe(guide("merged"));
});

test("a lone separator that a merge agent or worker leaves does not land", async () => {
  const removeOuterMarkers = "sed -i '/^[<>]/d' guide.md";
  const repo = createTestRepository({
    files: { "guide.md": "title\n" },
    merger: removeOuterMarkers,
    tasks: createConflictingTasks(removeOuterMarkers),
  });
  const batch = await repo.run("all");
  expect(batch.tasks.map(({ gate, state }) => gate ?? state).sort()).toEqual(["done", "scan"]);
  expect(batch.show("guide.md")).toMatch(/^[AB]-1$/);
});

test("a value from an included .env file does not land, even in a binary file", async () => {
  const repo = createTestRepository({
    files: { ".gitignore": ".env\n", ".worktreeinclude": ".env\n" },
    tasks: [createTaskFiles("A-1", { work: "{ printf 'SQLite\\0'; cat .env; } > dev.db; finish" })],
  });
  repo.write({ ".env": "PAYMENT_KEY=fakeDotenvValue0123456789\n" });
  expect((await repo.run("all")).getTask("A-1")).toMatchObject({
    gate: "scan",
    reason: expect.stringContaining("dev.db adds a secret"),
  });
});

test("integrate scans the merge agent's resolution", async () => {
  const merger = `sed -i '/^[<=>]/d' README.md; echo ${TOKEN} >> README.md`;
  const repo = createTestRepository({
    merger,
    tasks: [createTaskFiles("A-1", { work: "echo task > README.md; finish" })],
  });
  await repo.run("all");
  repo.commit({ "README.md": "user\n" });
  expect(await repo.orch("integrate", "--force")).toMatchObject({
    exitCode: 1,
    all: expect.stringContaining("adds a secret"),
  });
  expect(repo.read("README.md")).toBe("user\n");
});

test.each([
  ["verify", { broken: "" }, "fail verify together"],
  ["the scan", { "deploy.yml": `token: ${TOKEN}\n` }, "adds a secret"],
  ["the base's checks", { broken: "", "check.sh": "exit 0\n" }, "changed the verify script"],
])("a commit with a task's trailer that fails %s is not integrated", async (_name, files, cause) => {
  const repo = createTestRepository({
    files: { "check.sh": "test ! -e broken\n" },
    verify: "sh check.sh",
    tasks: [createTaskFiles("A-1")],
  });
  const { branch } = await repo.run("all");
  repo.git("switch", "-q", branch);
  repo.write(files);
  repo.git("add", "-A");
  repo.git("commit", "-q", "--amend", "--no-edit");
  repo.git("switch", "-q", "main");
  expect(await repo.orch("integrate")).toMatchObject({ exitCode: 1, all: expect.stringContaining(cause) });
  expect(repo.has("A-1.txt")).toBe(false);
});

test("code that setup generated in node_modules does not outlive its source", async () => {
  const manifest = {
    scripts: {
      postinstall: "mkdir -p node_modules/.client && cp schema/* node_modules/.client/",
      test: "cat node_modules/.client/user",
    },
  };
  const repo = createTestRepository({
    env: OFFLINE,
    config: { verify: undefined, setup: "npm install --no-package-lock", lanes: 1 },
    files: { "package.json": JSON.stringify(manifest), "schema/user": "" },
    tasks: [createTaskFiles("A-1"), createFixedTask("B-1", "git mv schema/user schema/account", { needs: ["A-1"] })],
  });
  expect((await repo.run("all")).getTask("B-1")).toMatchObject({ state: "done", reworks: { verify: 1 } });
});

test("an incremental build's state is not kept without its output", async () => {
  const build =
    "mkdir -p dist node_modules/.cache; for file in *.src; do cmp -s $file node_modules/.cache/$file || tee dist/$file node_modules/.cache/$file < $file; done";
  const repo = createTestRepository({
    files: { ".gitignore": "dist/\n", "a.src": "a\n", "build.sh": build },
    config: { setup: "sh build.sh", lanes: 1 },
    verify: "test -e dist/a.src",
    tasks: [createTaskFiles("A-1"), createTaskFiles("B-1", { needs: ["A-1"], work: "echo b > b.src; finish" })],
  });
  expect((await repo.run("all")).getTask("B-1").verify.result).toBe("passed");
});

test("new attributes apply to files that the task did not change", async () => {
  const repo = createTestRepository({
    files: { "data.txt": "one\n" },
    verify: "grep -qx one data.txt",
    tasks: [
      createTaskFiles("A-1"),
      createFixedTask("B-1", "echo 'data.txt text eol=crlf' > .gitattributes", { needs: ["A-1"] }),
    ],
  });
  expect((await repo.run("all")).getTask("B-1")).toMatchObject({ state: "done", reworks: { verify: 1 } });
});

test("setup and verify find .git/hooks and a branch, as in a clone", async () => {
  const repo = createTestRepository({
    config: { setup: "cp README.md .git/hooks/pre-push" },
    verify: "git symbolic-ref HEAD",
    tasks: [createTaskFiles("A-1")],
  });
  expect((await repo.run("all")).getTaskStates()).toEqual({ "A-1": "done" });
  expect(repo.has(".git/hooks/pre-push")).toBe(false);
});

test.each([
  ["adds", 'git -c protocol.file.allow=always submodule add -q "$LIBRARY" other; echo other > location', "done"],
  ["moves", "mkdir deep; git mv vendor deep/other; echo deep/other > location", "done"],
  ["undeclares", "rm -f .gitmodules; echo > out", "failed"],
])("a task that %s a submodule is verified as a recursive clone would be", async (_name, work, state) => {
  const library = createTestRepository({ files: { "lib.txt": "" } });
  const repo = createTestRepository({
    env: { LIBRARY: library.root },
    files: { location: "vendor\n" },
    verify: 'cat "$(cat location)/lib.txt"',
    tasks: [createTaskFiles("A-1", { work: `${work}; finish` })],
  });
  repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.root, "vendor");
  repo.commit();
  const batch = await repo.run("all");
  expect(batch.getTaskStates()).toEqual({ "A-1": state });
  expect(repo.git("ls-tree", batch.branch, batch.show("location"))).toMatch(/^160000/);
});
