import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { chooseAgent } from "../../src/config/agents.ts";
import { loadConfig } from "../../src/config/load.ts";
import { detectCommands } from "../../src/worktrees/detect-commands.ts";
import { readDirectoryFiles } from "../../src/worktrees/project-files.ts";
import { createTestEnvironment } from "../support/environment.js";

function createDirectory(files) {
  const { home } = createTestEnvironment();
  for (const [path, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(home, path)), { recursive: true });
    fs.writeFileSync(join(home, path), text);
  }
  return home;
}
const loadConfigText = (text) => loadConfig(createDirectory({ "orch.config.json": text }));

test.each([
  ["a BOM and CRLF", '\uFEFF{\r\n  "lanes": 2\r\n}\r\n'],
  ["a comment and a trailing comma", '{\n  // two cores\n  "lanes": 2,\n}'],
])("a config with %s is read", async (_name, text) => {
  expect(await loadConfigText(text)).toMatchObject({ config: { lanes: 2, verifyTimeout: 1800 }, problems: [] });
});

test("each error in a config is reported with its line, and the other keys still count", async () => {
  const { config, problems } = await loadConfigText(
    '{\n"tasks": ["todo"],\n"lanes": 0,\n"verfy": "x",\n"roles": {\n"merger": { "agent": "gpt" } } }',
  );
  expect(problems.map(({ line, message, remedy }) => `${line} ${message} ${remedy}`).sort()).toEqual([
    expect.stringMatching(/^3 "lanes" is wrong/),
    '4 "verfy" is not a setting. Did you mean "verify"?',
    expect.stringMatching(/^6 "roles.merger.agent" is wrong: expected "pi"/),
  ]);
  expect(config.areas).toEqual([{ name: "todo", path: "todo" }]);
});

test.each([
  ['{\n"lanes": 2\n"agent": "pi" }', 3, "comma expected"],
  ["[]", 1, "expected object"],
  ['{ "verify": " " }', 1, '"verify" is wrong: it is empty.'],
  ['{ "tasks": ["../elsewhere"] }', 1, "outside the repository"],
  ["[".repeat(100_000), 1, "nested"],
])("the bad config number %# is refused", async (text, line, expectedMessage) => {
  expect((await loadConfigText(text)).problems).toMatchObject([
    { file: "orch.config.json", line, message: expect.stringContaining(expectedMessage), severity: "error" },
  ]);
});

test("a key that resembles no setting gets no suggestion", async () => {
  expect((await loadConfigText('{ "remarks": 1 }')).problems[0].remedy).toBe(
    "Remove it. orch config shows the settings.",
  );
});

test("a directory at the config path is reported", async () => {
  expect((await loadConfig(createDirectory({ "orch.config.json/a": "" }))).problems).toMatchObject([
    { file: "orch.config.json", message: "This must be a file, and is not." },
  ]);
});

test("Taskplane's config is read, and keys with no effect are named", async () => {
  const file = {
    taskRunner: {
      taskAreas: { web: { path: "tasks/web", prefix: "WEB" } },
      worker: { model: "", thinking: "low" },
      testing: { commands: { a: "cd a && make", b: "make" } },
    },
    orchestrator: { orchestrator: { maxLanes: 2, integration: "auto" }, failure: { stallTimeout: 5 } },
  };
  const { config, problems } = await loadConfig(createDirectory({ ".pi/taskplane-config.json": JSON.stringify(file) }));
  expect(config).toMatchObject({
    lanes: 2,
    stallTimeout: 300,
    verify: "(cd a && make) && (make)",
    areas: [{ name: "web", path: "tasks/web" }],
  });
  expect(config.roles.worker).toEqual({ thinking: "low" });
  expect(problems).toMatchObject([
    { severity: "warning", message: expect.stringContaining("orchestrator.orchestrator.integration") },
  ]);
});

const manifestWithTests = '{"scripts":{"test":"vitest"}}';
test.each([
  [{ "package.json": manifestWithTests, "package-lock.json": "" }, "npm test", "npm ci"],
  [
    { "package.json": `\uFEFF${manifestWithTests}`, "pnpm-lock.yaml": "" },
    "pnpm test",
    "pnpm install --frozen-lockfile",
  ],
  [{ "package.json": manifestWithTests, "yarn.lock": "" }, "yarn test", "yarn install --frozen-lockfile"],
  [{ "package.json": manifestWithTests, "bun.lock": "" }, "bun run test", "bun install --frozen-lockfile"],
  [
    { "package.json": '{"scripts":{"test":"echo \\"Error: no test specified\\" && exit 1"},"dependencies":{"a":"1"}}' },
    undefined,
    "npm install --no-package-lock",
  ],
  [{ "package.json": "{" }, "npm test", undefined],
  [{ "Cargo.toml": "", "package.json": manifestWithTests }, "npm test && cargo test", undefined],
  [{ "go.mod": "" }, "go test ./...", undefined],
  [{ "tests/test_a.py": "" }, "pytest", undefined],
  [{ "pyproject.toml": "[tool.pytest.ini_options]", "uv.lock": "" }, "uv run pytest", "uv sync --frozen"],
  [{ Makefile: "test := x\ncheck: all\n" }, "make check", undefined],
  [{ Makefile: "all:\n" }, undefined, undefined],
])("%j verifies with %s", (files, verify, setup) => {
  expect(detectCommands(readDirectoryFiles(createDirectory(files)))).toEqual({ verify, setup });
});

const pi = { program: ["pi"], model: "session/model", thinking: "high" };
const reviewsWithCodex = { model: "a/b", agent: "pi", roles: { reviewer: { agent: "codex" } } };
test.each([
  ["the installed one", "worker", {}, {}, undefined, { agent: "claude", model: undefined, sandbox: "workspace-write" }],
  ["the pi session's model", "worker", {}, {}, pi, { agent: "pi", model: "session/model", thinking: "high" }],
  ["the config's model over the session's", "worker", { model: "a/b" }, {}, pi, { model: "a/b", thinking: undefined }],
  [
    "no model of another agent's",
    "reviewer",
    reviewsWithCodex,
    { model: "c/d" },
    pi,
    { agent: "codex", model: undefined, program: undefined },
  ],
  [
    "--agent, without the config's model",
    "worker",
    reviewsWithCodex,
    { agent: "claude" },
    pi,
    { agent: "claude", model: undefined },
  ],
  [
    "--model over the role's",
    "worker",
    { roles: { worker: { agent: "codex", model: "m" } } },
    { model: "n" },
    pi,
    { agent: "codex", model: "n" },
  ],
])("a role gets %s", (_name, role, config, options, session, expected) => {
  expect(chooseAgent(role, config, options, { pi: session, installed: (name) => name === "claude" })).toMatchObject(
    expected,
  );
});
