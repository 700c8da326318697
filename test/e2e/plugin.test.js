import fs from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { parseCommandLine } from "../../src/cli/parse.js";
import { installClaude, installCodex, installPi } from "../support/agents.js";
import { createScratchRepository, PACKAGE_ROOT } from "../support/environment.js";
import { createTextReply, startMockModel } from "../support/model.js";
import { startPiSession } from "../support/pi.js";
import { createPlan, createPlannedTask } from "../support/planner.js";
import { getSandboxConfigFiles } from "../support/programs.js";

const SKILLS = ["create-tasks", "design", "dev", "learning", "manual-verify", "orch", "taskloop", "taskloop-plan"];
const readSkill = (name) => fs.readFileSync(join(PACKAGE_ROOT, "skills", name, "SKILL.md"), "utf8");

/** The plugin as a git clone has it: nothing built and nothing installed. */
async function setUpPlugin(withAgent) {
  const model = await startMockModel();
  const repo = withAgent(createScratchRepository(), model);
  const plugin = join(repo.dir, "plugin");
  for (const path of [".claude-plugin", ".codex-plugin", "skills", "bin", "LICENSE"]) {
    fs.cpSync(join(PACKAGE_ROOT, path), join(plugin, path), { recursive: true });
  }
  const run = (program, ...args) =>
    execa(program, args, { cwd: repo.root, env: repo.env, extendEnv: false, input: "" });
  return { model, plugin, run };
}

test("Claude Code validates and installs the plugin, and a slash command reaches the model", async () => {
  const { model, plugin, run } = await setUpPlugin(installClaude);
  await run("claude", "plugin", "validate", "--strict", plugin);
  await run("claude", "plugin", "marketplace", "add", plugin);
  await run("claude", "plugin", "install", "orchard@orchard");
  await run("claude", "-p", "/orchard:taskloop skip=A,B source=linear");
  const sent = model.requests.map(({ body }) => JSON.stringify(body)).join();
  expect(sent).toContain("orch loop --detach");
  expect(sent).toContain("ARGUMENTS: skip=A,B source=linear");

  fs.writeFileSync(join(plugin, "skills/dev/SKILL.md"), "---\nname: [\n---\n");
  await expect(run("claude", "plugin", "validate", "--strict", plugin)).rejects.toThrow(/SKILL.md/);
});

test("Codex installs the plugin and offers every skill to the model", async () => {
  const { model, plugin, run } = await setUpPlugin(installCodex);
  await run("codex", "plugin", "marketplace", "add", plugin);
  await run("codex", "plugin", "add", "orchard@orchard");
  await run("codex", "exec", "--json", "Hello");
  for (const name of SKILLS) expect(JSON.stringify(model.requests[0].body)).toContain(`orchard:${name}:`);
});

test("pi has the skills, and plans with the session's model from a slash command", async () => {
  const model = await startMockModel(() =>
    createTextReply(JSON.stringify(createPlan([createPlannedTask("cart", { covers: ["R1"] })]))),
  );
  const repo = installPi(createScratchRepository(getSandboxConfigFiles()), model);
  const pi = await startPiSession(repo, ["-e", PACKAGE_ROOT, "--model", "mock/other"]);
  const { commands } = await pi.request({ type: "get_commands" });
  const expected = [...SKILLS.map((name) => `skill:${name}`), "orch-dev", "orch-learning", "orch-manual-verify"];
  expect(commands.map(({ name }) => name)).toEqual(expect.arrayContaining(expected));

  await pi.type("/orch-create-tasks Save the user's cart");
  await pi.waitForOutput(/Added 1 task/);
  expect(model.requests[0]).toMatchObject({ model: "other", prompt: expect.stringContaining("Save the user's cart") });
  await pi.type("/orch-design spec --rules");
  await pi.waitForOutput(/broken-ref/);
});

test("both manifests carry the package's version, by which Codex caches a plugin", () => {
  const readVersion = (file) => JSON.parse(fs.readFileSync(join(PACKAGE_ROOT, file), "utf8")).version;
  for (const host of ["claude", "codex"])
    expect(readVersion(`.${host}-plugin/plugin.json`)).toBe(readVersion("package.json"));
});

test.each(SKILLS)("the CLI accepts every command that the %s skill gives", async (name) => {
  const text = readSkill(name).replaceAll("\\\n", "");
  expect(parse(text.split("---\n")[1]).name).toBe(name);
  const commands = [...text.matchAll(/(?:`|^)orch ([a-z][^`\n]*)/gm)].map(([, words]) => words.match(/"[^"]*"|\S+/g));
  expect(commands.length).toBeGreaterThan(0);
  for (const words of commands) expect(await parseCommandLine(words)).toHaveProperty("command");
});
