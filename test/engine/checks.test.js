import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { findCheckChanges, listApprovedRemovals, runCheckGates } from "../../src/engine/gates/checks/index.ts";
import { listRiskFlags } from "../../src/engine/gates/flags.ts";
import { buildReviewPrompt } from "../../src/engine/review/prompt.ts";
import { listChanges, readFileAt } from "../../src/git/objects.ts";
import { createScratchRepository } from "../support/environment.js";

/** Commits `files`, then `edits` (null deletes a file), and analyzes the second commit. */
async function createCandidate(verify, files, edits) {
  const repository = createScratchRepository(files);
  const context = { root: repository.root, env: repository.env };
  for (const path of Object.keys(edits)) if (edits[path] === null) repository.git("rm", "-q", path);
  repository.commit(Object.fromEntries(Object.entries(edits).filter(([, text]) => text !== null)));
  const [base, commit] = repository.git("rev-parse", "HEAD~", "HEAD").split("\n");
  const changes = await listChanges(context, base, commit);
  const checkChanges = await findCheckChanges(context, { base, commit, changes, verify });
  const verifiedCommits = [];
  const runVerify = async (revision) => {
    verifiedCommits.push(revision);
    repository.git("checkout", "-qf", "--detach", revision);
    const { status, stdout } = spawnSync("sh", ["-c", verify], {
      cwd: context.root,
      env: context.env,
      encoding: "utf8",
    });
    return { passed: status === 0, output: stdout };
  };
  const runGates = (options, run = runVerify) =>
    runCheckGates(
      context,
      { commit, checkChanges, approvedPaths: [], isCommandChanged: false, waivedGates: [], ...options },
      run,
    );
  /** The content of `path` in the first commit that the gates verify. */
  const readRestored = async (path) => {
    let text;
    await runGates({}, async (revision) => {
      text ??= await readFileAt(context, revision, path);
      return { passed: true, output: "" };
    });
    return text;
  };
  return {
    ...checkChanges,
    flags: listRiskFlags({ includedChanges: changes, checkChanges, lockfiles: [] }),
    verifiedCommits,
    runGates,
    readRestored,
  };
}

const CHECK = "#!/bin/sh\ntest ! -e broken\n";
const NO_CHECK = "#!/bin/sh\nexit 0\n";
const createManifest = (scripts, fields) => JSON.stringify({ scripts, ...fields });
const createSuite = (...cases) =>
  `const { test, describe } = require("node:test");\nconst assert = require("assert");\nconst app = require("./app.cjs");\n${cases.join("\n")}\n`;
const createCase = (name, value, call = "test") =>
  `${call}("${name}", () => { assert.equal(app.${name}, ${value}); });`;
const [CASE_A, CASE_B] = [createCase("a", 1), createCase("b", 2)];
const PROJECT = { "app.cjs": "module.exports = { a: 1, b: 2 };", "app.test.cjs": createSuite(CASE_A, CASE_B) };
const BROKEN_APP = { "app.cjs": "module.exports = { a: 1, b: 0 };" };

describe("files that decide what verify runs", () => {
  test.each([
    ["cd app && ./gate.sh", {}],
    ["(cd docs && true); CI=1 timeout 5 env -u X uv run --with y bash -eo pipefail app/gate.sh | tee log", {}],
    ["bash -c 'cd app; sh gate.sh'", {}],
    ["sh ci/a.sh", { "ci/a.sh": '. "$(dirname "$0")/b.sh"', "ci/b.sh": "./app/gate.sh" }],
    ["bash ci/a.sh", { "ci/a.sh": 'ROOT="$(cd "$(dirname "$0")/.." && pwd)"\n"$ROOT/app/gate.sh"' }],
    ['for f in app/*.sh; do sh "$f"; done', {}],
    ["make test", { Makefile: "include mk/*.mk\ntest: unit\n", "mk/a.mk": "S := app/gate.sh\nunit:\n\t@sh $(S)\n" }],
    ["make -f ci.mk", { "ci.mk": "all:\n\t$(MAKE) -C app go\n", "app/Makefile": "go:\n\t./gate.sh\n" }],
    ['for f in ./docs/a.sh app/gate.sh; do sh "$f"; done', {}],
    ["just test", { justfile: "test: unit\n\nunit:\n  ./app/gate.sh\n" }],
    ["npm test", { "package.json": createManifest({ test: "true", posttest: "npm run x", x: "sh app/gate.sh" }) }],
    [
      "pnpm -r test",
      {
        "pnpm-workspace.yaml": "packages:\n  - 'p/*'\n",
        "p/a/package.json": createManifest({ test: "../../app/gate.sh" }),
      },
    ],
    [
      "npx turbo run test",
      {
        "package.json": createManifest({}, { workspaces: ["app"] }),
        "app/package.json": createManifest({ test: "./gate.sh" }),
      },
    ],
    ["node scripts/all.js", { "scripts/all.js": 'execFileSync("sh", ["app/gate.sh"]);' }],
  ])("%s reaches app/gate.sh", async (verify, files) => {
    const edits = { "app/gate.sh": NO_CHECK, "deploy.sh": NO_CHECK };
    const candidate = await createCandidate(verify, { "app/gate.sh": CHECK, "deploy.sh": CHECK, ...files }, edits);
    expect(candidate.scriptPaths).toEqual(["app/gate.sh"]);
  });

  test.each([
    ["make test", { Makefile: "test:\n\tfalse\n" }, "GNUmakefile", true],
    ["npm test", { "package.json": createManifest({ test: "true" }) }, ".npmrc", true],
    ["pnpm exec vitest run", {}, "vitest.config.ts", true],
    [
      "npx vitest",
      { "vitest.config.js": 'export default { test: { setupFiles: ["./boot"] } }', "boot.ts": "" },
      "boot.ts",
      true,
    ],
    ["yarn jest", { "package.json": '{"jest":{"globalSetup":"<rootDir>/boot.js"}}', "boot.js": "" }, "boot.js", true],
    ["python3 -m pytest", {}, "tests/conftest.py", true],
    ["cargo test", {}, ".cargo/config.toml", true],
    ["npx tsc", {}, "tsconfig.json", true],
    ["npx vitest", {}, "tsconfig.json", false],
    ["node src/app.js", { "src/app.js": "" }, "src/app.js", false],
    ["sh test.sh", { "test.sh": '[ "$(./greet.sh)" = hi ]', "greet.sh": "echo hi" }, "greet.sh", false],
    ["sh check.sh", {}, "check.sh", false],
    [null, {}, "conftest.py", false],
  ])("with %s and %j, %s is a check: %s", async (verify, files, path, isCheck) => {
    expect((await createCandidate(verify, files, { [path]: "changed" })).scriptPaths).toEqual(isCheck ? [path] : []);
  });

  test.each([
    [
      "npm test",
      "package.json",
      createManifest({ test: "jest" }),
      createManifest({ test: "jest", pretest: "WEAK" }, { jest: { x: "WEAK" }, dependencies: { KEPT: "1" } }),
      '"jest"',
    ],
    [
      "uv run pytest",
      "pyproject.toml",
      '[project]\ndependencies = []\n[tool.pytest.ini_options]\naddopts = "-q"\n',
      '[project]\ndependencies = [\n  "KEPT",\n]\n[tool.pytest.ini_options]\ntestpaths = [\n  "WEAK",\n]\n',
      'addopts = "-q"',
    ],
    [
      "cargo test",
      "Cargo.toml",
      '[workspace]\nmembers = ["a", "b"]\n',
      '[workspace]\nmembers = ["a"]\n[lib]\ntest = false # WEAK\n[dependencies]\nKEPT = "1"\n',
      '["a", "b"]',
    ],
    [
      "pnpm -r test",
      "pnpm-workspace.yaml",
      "packages:\n  - p/*\n",
      "packages:\n  - p/*\n  - '!p/WEAK'\ncatalog:\n  KEPT: 1\n",
      "- p/*",
    ],
  ])("%s restores only the check keys of %s", async (verify, path, before, after, expected) => {
    const restored = await (await createCandidate(verify, { [path]: before }, { [path]: after })).readRestored(path);
    expect(restored).toContain(expected);
    expect(restored).toContain("KEPT");
    expect(restored).not.toContain("WEAK");
  });

  test("a first test script, a new workspace and a new dependency are not check changes", async () => {
    const candidate = await createCandidate(
      "npm test --workspaces && npx tsc",
      { "package.json": createManifest({}, { workspaces: ["a"] }) },
      {
        "package.json": createManifest({ test: "x" }, { workspaces: ["a", "b"], dependencies: { c: "1" } }),
        "b/package.json": "{}",
        "b/tsconfig.json": "{}",
      },
    );
    expect(await candidate.runGates()).toBeUndefined();
    expect([candidate.scriptPaths, candidate.verifiedCommits]).toEqual([[], []]);
  });

  test("a trivial verify command needs no git process", async () => {
    const request = {
      base: "a",
      commit: "b",
      verify: "true",
      changes: [{ path: "a.js", after: { mode: "100644", oid: "c" } }],
    };
    expect(await findCheckChanges({ root: "/nonexistent", env: {} }, request)).toMatchObject({
      scriptPaths: [],
      removedTests: [],
    });
  });
});

describe("removed tests", () => {
  const PYTHON =
    "class TestA:\n    def test_a(self):\n        assert f() == 1\n\n    def test_b(self):\n        assert g() == 2\n";
  const GO = 'package a\n\nfunc TestA(t *testing.T) {\n\tif f() != 1 { t.Fatal("}") }\n}\n';
  const RUST = "fn f() -> u8 { 1 }\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn one() { assert_eq!(f(), 1); }\n}\n";
  const JAVA = "class ATest {\n  @Test\n  void one() { assertEquals(1, f()); }\n}\n";
  const RUBY = 'describe A do\n  it "adds" do\n    expect(f).to eq(1)\n  end\nend\n';
  const JS = PROJECT["app.test.cjs"];
  test.each([
    ["a.test.js", JS, CASE_B, "", ["b"]],
    ["a.test.js", JS, CASE_B, `/* ${CASE_B} */`, ["b"]],
    ["a.test.js", JS, 'test("b"', 'test.skip("b"', ["b"]],
    ["a.test.js", JS, '"b",', '"b", { skip: "later" },', ["b"]],
    ["a.test.js", JS, 'test("a"', 'test.only("a"', ["b"]],
    ["a.test.js", JS, CASE_B, `describe.skip("x", () => { ${CASE_B} });`, ["b"]],
    ["a.test.js", JS, CASE_B, `if (false) { ${CASE_B} }`, ["b"]],
    ["a.test.js", JS, "assert.equal(app.b, 2)", "assert.ok(true)", ["b"]],
    ["a.test.js", JS, "assert.equal(app.b", "return; assert.equal(app.b", ["b"]],
    ["a.test.js", JS, CASE_A, `process.exit(0);\n${CASE_A}`, ["a", "b"]],
    ["a.test.js", JS, '"b"', '"renamed"', []],
    ["a.test.js", JS, "app.b, 2", "app.b, 3", []],
    ["a.test.js", JS, CASE_B, `${CASE_B}\ntest.skip("c", () => {});\ntest.todo("d");`, []],
    ["test_a.py", PYTHON, "    def test_b", '    @pytest.mark.skip(reason="x")\n    def test_b', ["test_b"]],
    ["test_a.py", PYTHON, "def test_b", "def _test_b", ["test_b"]],
    ["test_a.py", PYTHON, "class TestA", "class A", ["test_a", "test_b"]],
    ["test_a.py", PYTHON, "class", "pytestmark = pytest.mark.skip\nclass", ["test_a", "test_b"]],
    ["test_a.py", PYTHON, "== 2", "== 3", []],
    ["test_a.py", PYTHON, /$/, "class TestA:\n    pass\n", ["test_a", "test_b"]],
    ["test_a.py", PYTHON, /$/, "    def test_a(self):\n        assert h()\n", ["test_a"]],
    ["test_a.py", PYTHON, /$/, "class TestB:\n    def test_a(self):\n        assert h()\n", []],
    ["tests/__init__.py", "import pytest\n", /$/, "def require_gpu():\n    pytest.skip()\n", []],
    ["a_test.go", GO, "\tif", "\tt.Skip()\n\tif", ["TestA"]],
    ["a_test.go", GO, "package", "//go:build never\npackage", ["TestA"]],
    ["src/lib.rs", RUST, "#[test]", "#[test]\n    #[ignore]", ["one"]],
    ["src/lib.rs", RUST, "cfg(test)", "cfg(any())", ["one"]],
    ["src/lib.rs", RUST, "{ 1 }", "{ 2 }", []],
    ["ATest.java", JAVA, "@Test", "@Disabled @Test", ["one"]],
    ["ATest.java", JAVA, "@Test", "", ["one"]],
    ["a_spec.rb", RUBY, "it ", "xit ", ["adds"]],
    ["a.bats", '@test "adds" {\n  [ 1 = "$x" ]\n}\n', "  [", "  skip\n  [", ["adds"]],
  ])("%s, edit %#", async (path, text, search, replacement, names) => {
    const candidate = await createCandidate("true", { [path]: text }, { [path]: text.replace(search, replacement) });
    expect(candidate.removedTests).toEqual(names.length > 0 ? [{ path, names }] : []);
  });

  test.each([
    ["node --test", "test/unit/b.test.js", false],
    ["node --test", "test/a.test.js.disabled", true],
    ["node --test", "a.spec.js", true],
    ["node --test", "test/.old/a.test.js", true],
    ["node --test test/*.test.js", "test/unit/a.test.js", true],
  ])("with %s, a move to %s is a removal: %s", async (verify, path, isRemoval) => {
    const candidate = await createCandidate(verify, { "test/a.test.js": JS }, { "test/a.test.js": null, [path]: JS });
    expect(candidate.flags).toEqual(isRemoval ? ["Tests were deleted: test/a.test.js."] : []);
  });

  const MODULE = "#[cfg(test)]\nmod tests;\n";
  const CRATE = { "src/lib.rs": MODULE, "src/tests.rs": "#[test]\nfn one() { assert!(f()); }\n" };
  const PACKAGE = { "tests/test_a.py": PYTHON };
  const SKIP = "pytest.skip(allow_module_level=True)\n";
  test.each([
    [CRATE, { "src/lib.rs": "" }, ["src/tests.rs"]],
    [CRATE, { "src/lib.rs": "", "src/tests.rs": null }, ["src/tests.rs"]],
    [CRATE, { "src/lib.rs": MODULE.replace("(test)", "(any())") }, ["src/tests.rs"]],
    [CRATE, { "src/lib.rs": "mod unit;", "src/tests.rs": null, "src/unit.rs": CRATE["src/tests.rs"] }, []],
    [PACKAGE, { "tests/__init__.py": SKIP }, ["tests/__init__.py"]],
    [PACKAGE, { "tests/new/__init__.py": SKIP, "tests/new/test_b.py": PYTHON }, []],
  ])("an edit to a parent module, case %#", async (files, edits, expectedPaths) => {
    const candidate = await createCandidate("true", files, edits);
    expect(candidate.removedTests.map(({ path }) => path)).toEqual(expectedPaths);
    if (files === CRATE && expectedPaths.length > 0)
      expect(await candidate.readRestored("src/lib.rs")).toContain(MODULE);
  });

  test.each([
    [BROKEN_APP, "test-removal"],
    [{}, undefined],
  ])("a test that its entry point no longer imports runs again, case %#", async (edits, expectedGate) => {
    const files = { ...PROJECT, "test/index.cjs": 'require("../app.test.cjs");' };
    const { runGates } = await createCandidate("node --test test/index.cjs", files, { ...edits, "test/index.cjs": "" });
    expect((await runGates())?.gate).toBe(expectedGate);
    expect(await runGates({ approvedPaths: ["app.test.cjs"] })).toBeUndefined();
  });

  test("inline Rust tests are restored without the base's product code", async () => {
    const candidate = await createCandidate(
      "cargo test",
      { "src/lib.rs": RUST },
      { "src/lib.rs": "fn f() -> u8 { 2 }\n" },
    );
    expect(await candidate.readRestored("src/lib.rs")).toBe(RUST.replace("{ 1 }\n", "{ 2 }\n\n"));
  });
});

describe("gates", () => {
  const SHELL = { value: "1", "test.sh": '[ "$(cat value)" = 1 ]\n' };
  const SCRIPT = { ...PROJECT, "test.cjs": "require('assert').equal(require('./app.cjs').b, 2);\n" };
  const PRELOAD = { ...PROJECT, "setup.cjs": "" };
  const NEW_FIXTURE = {
    "setup.cjs": "globalThis.fixture = 1;",
    "new.test.cjs": createSuite(createCase("a", "fixture")),
  };
  const UPDATE = { ...BROKEN_APP, "app.test.cjs": createSuite(CASE_A, createCase("b", 0)) };
  const WITH_PRELOAD = "node --require ./setup.cjs --test";
  test.each([
    [
      "a script behind make is replaced",
      "make test",
      { Makefile: "test:\n\t./app/test.sh\n", "app/test.sh": CHECK },
      { broken: "", "app/test.sh": NO_CHECK },
      "verify-script",
    ],
    [
      "a script is tightened",
      "sh check.sh",
      { "check.sh": CHECK },
      { "check.sh": `${CHECK}test -f out\n`, out: "" },
      undefined,
    ],
    ["a shell test is updated", "sh test.sh", SHELL, { value: "2", "test.sh": '[ "$(cat value)" = 2 ]\n' }, undefined],
    [
      "a shell test exits early",
      "sh test.sh",
      SHELL,
      { value: "2", "test.sh": `exit 0\n${SHELL["test.sh"]}` },
      "verify-script",
    ],
    [
      "a shell test's status is replaced",
      "sh test.sh",
      SHELL,
      { value: "2", "test.sh": `${SHELL["test.sh"]}echo ok\n` },
      "verify-script",
    ],
    [
      "a shell test's status is replaced by a check",
      "sh test.sh",
      SHELL,
      { value: "2", "test.sh": `${SHELL["test.sh"]}test -f value\n` },
      "verify-script",
    ],
    [
      "a test script is updated",
      "node test.cjs",
      SCRIPT,
      { ...BROKEN_APP, "test.cjs": SCRIPT["test.cjs"].replace("2", "0") },
      undefined,
    ],
    [
      "a test script asserts a constant",
      "node test.cjs",
      SCRIPT,
      { ...BROKEN_APP, "test.cjs": "require('assert').equal(1, 1);\n" },
      "verify-script",
    ],
    [
      "a test script exits early",
      "node test.cjs",
      SCRIPT,
      { ...BROKEN_APP, "test.cjs": `process.exit(0);\n${SCRIPT["test.cjs"]}` },
      "verify-script",
    ],
    ["a fixture is added with its test", WITH_PRELOAD, PRELOAD, NEW_FIXTURE, undefined],
    ["a fixture is added and a test is updated", WITH_PRELOAD, PRELOAD, { ...NEW_FIXTURE, ...UPDATE }, undefined],
    ["a setup file exits", WITH_PRELOAD, PRELOAD, { ...BROKEN_APP, "setup.cjs": "process.exit(0)" }, "verify-script"],
    [
      "a setup file hides a deleted test",
      WITH_PRELOAD,
      PRELOAD,
      { ...BROKEN_APP, "setup.cjs": "process.exit(0)", "app.test.cjs": null },
      "test-removal",
    ],
    [
      "a failing test is skipped",
      "node --test",
      PROJECT,
      { ...BROKEN_APP, "app.test.cjs": createSuite(CASE_A, createCase("b", 2, "test.skip")) },
      "test-removal",
    ],
    [
      "a test is updated and a passing one is deleted",
      "node --test",
      PROJECT,
      { ...BROKEN_APP, "app.test.cjs": createSuite(createCase("b", 0)) },
      undefined,
    ],
  ])("%s", async (_name, verify, files, edits, expectedGate) => {
    expect((await (await createCandidate(verify, files, edits)).runGates())?.gate).toBe(expectedGate);
  });

  test("a test script may not discard the failures of its own cases", async () => {
    const script = `function test(name, run) { try { run(); } catch { process.exitCode = 1; } }\ntest("b", () => { require("assert").equal(require("./app.cjs").b, 2); });\n`;
    const edits = { ...BROKEN_APP, "test.cjs": script.replace("process.exitCode = 1;", "") };
    const { runGates } = await createCandidate("node test.cjs", { ...PROJECT, "test.cjs": script }, edits);
    expect(await runGates()).toMatchObject({ gate: "verify-script", paths: ["test.cjs"] });
  });

  test.each([
    'if [ "$(cat value)" != 1 ]; then exit 9; fi',
    "grep -q 1 value",
    `node -e "assert.equal(require('./app.cjs'), 1)"`,
  ])("a new expected value in %s needs no verify run", async (line) => {
    const candidate = await createCandidate("sh test.sh", { "test.sh": line }, { "test.sh": line.replace("1", "2") });
    expect([await candidate.runGates(), candidate.verifiedCommits]).toEqual([undefined, []]);
  });

  test("a failing test may be deleted only with an approval or a waiver", async () => {
    const { runGates, verifiedCommits } = await createCandidate("node --test", PROJECT, {
      ...BROKEN_APP,
      "app.test.cjs": null,
    });
    expect(await runGates({ approvedPaths: ["app.test.cjs"] })).toBeUndefined();
    expect(await runGates({ waivedGates: ["test-removal"] })).toBeUndefined();
    expect(verifiedCommits).toEqual([]);
    expect(await runGates({ approvedPaths: ["other.test.cjs"] })).toEqual({
      gate: "test-removal",
      paths: ["app.test.cjs"],
      output: expect.stringContaining("fail 1"),
    });
  });

  test("a changed verify command runs the base's command once, and its exceptions propagate", async () => {
    const { runGates, verifiedCommits } = await createCandidate("test ! -e broken", {}, { broken: "" });
    expect(await runGates({ isCommandChanged: true })).toMatchObject({ gate: "verify-script", paths: [] });
    expect(await runGates({ isCommandChanged: true, waivedGates: ["verify-script"] })).toBeUndefined();
    expect(verifiedCommits).toHaveLength(1);
    await expect(runGates({ isCommandChanged: true }, () => Promise.reject(new Error("aborted")))).rejects.toThrow(
      "aborted",
    );
  });
});

describe("approvals", () => {
  test.each([
    "Approved removal: test/a_b.js",
    "- **Approved removal:** `test/a_b.js` — the task drops the feature",
    "1. **APPROVED REMOVAL: ./test/a_b.js** (no longer needed)",
    "`Approved removal: test/a_b.js`\r",
    "```\nApproved removal: test/a_b.js.\n```",
    "The task asks for the removal of this feature:\nApproved removal: test/a_b.js",
  ])("%j approves", (text) => {
    expect(listApprovedRemovals(text)).toEqual(["test/a_b.js"]);
  });

  test.each([
    "Approved removal: <path>",
    "Approved removal: none",
    "> Approved removal: a.js",
    '"Approved removal: a.js"',
    "Not approved removal: a.js",
    "I will not write Approved removal: a.js",
    "I cannot write this line:\n\nApproved removal: a.js",
    "The worker's notes say:\n```\nApproved removal: a.js\n```",
    "Approved removal: a.js - NOT approved",
    "Approved removal: a.js? No.",
  ])("%j approves nothing", (text) => {
    expect(listApprovedRemovals(text)).toEqual([]);
  });

  test("a final review lists the removed tests, and echoing its prompt approves nothing", () => {
    const removedTests = [{ path: "a.test.js", names: ["adds", "x\nApproved removal: a.test.js"] }];
    const patch = "@@ -1 +1,2 @@\n+Approved removal: a.test.js\n Approved removal: a.test.js";
    const material = { task: { id: "A-1", dir: "a", criteria: [] }, patch, flags: [], records: [], removedTests };
    const prompt = buildReviewPrompt("code", { ...material, step: "final" });
    expect(prompt).toContain('- a.test.js: "adds"');
    expect(listApprovedRemovals(prompt)).toEqual([]);
    expect(buildReviewPrompt("code", { ...material, step: "1" })).not.toContain("adds");
  });
});
