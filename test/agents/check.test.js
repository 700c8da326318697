import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkAgent } from "../../src/agents/check.ts";
import { isInstalled } from "../../src/agents/index.ts";
import { installAgent } from "../support/agents.js";
import { createTestEnvironment, PACKAGE_ROOT } from "../support/environment.js";

const { devDependencies } = JSON.parse(fs.readFileSync(join(PACKAGE_ROOT, "package.json")));
const NO_MODEL = { url: "http://127.0.0.1:1" };
const checkAgentInEnvironment = (agent, role, { dir, env }) =>
  checkAgent({ agent, sandbox: "workspace-write" }, role, { cwd: dir, env });

test.each([
  ["pi", "worker", "@earendil-works/pi-coding-agent", "writes only in its lane"],
  ["codex", "worker", "@openai/codex", "writes only in its lane"],
  ["claude", "reviewer", "@anthropic-ai/claude-code", "changes none"],
])("%s as %s reports its version and its access", async (name, role, packageName, access) => {
  const environment = installAgent(name, createTestEnvironment(), NO_MODEL);
  expect(isInstalled(name, environment.env)).toBe(true);
  expect(await checkAgentInEnvironment(name, role, environment)).toEqual({
    name,
    version: devDependencies[packageName],
    reach: expect.stringContaining(access),
  });
});

test.each([
  ["worker", "no sandbox"],
  ["reviewer", "no sandbox"],
  ["planner", "changes none"],
])("with full access, the access of Claude Code as %s says %j", async (role, access) => {
  const { dir, env } = installAgent("claude", createTestEnvironment(), NO_MODEL);
  const result = await checkAgent({ agent: "claude", sandbox: "danger-full-access" }, role, { cwd: dir, env });
  expect(result.reach).toContain(access);
});

test.each([
  ["echo 0.74.2", "too old"],
  ["echo 0.9.0", "too old"],
  ["echo 'SyntaxError: no enableCompileCache' >&2; exit 1", "Node 22.19"],
])("a pi that runs %j gets a remedy", async (script, remedy) => {
  const environment = createTestEnvironment();
  fs.writeFileSync(join(environment.bin, "pi"), `#!/bin/sh\n${script}`, { mode: 0o755 });
  expect((await checkAgentInEnvironment("pi", "worker", environment)).problem).toContain(remedy);
});

test("an agent that is absent, or a directory with its name, is not installed", async () => {
  const environment = createTestEnvironment();
  environment.env.PATH = environment.bin;
  fs.mkdirSync(join(environment.bin, "codex"));
  expect(isInstalled("codex", environment.env)).toBe(false);
  expect((await checkAgentInEnvironment("claude", "worker", environment)).problem).toContain(
    "npm install -g --allow-scripts=@anthropic-ai/claude-code ",
  );
  expect((await checkAgentInEnvironment({ command: ["./mine"] }, "worker", environment)).problem).toContain(
    "./mine was not found",
  );
});
