import fs from "node:fs";
import { expect, test } from "vitest";
import { installPi } from "../support/agents.js";
import { createScratchRepository } from "../support/environment.js";
import { createShellReply, createTextReply, startMockModel } from "../support/model.js";
import { createPlannerRepository } from "../support/planner.js";
import { getSandboxConfigFiles } from "../support/programs.js";

const DESIGN = `---
name: Pear
colors:
  primary: "#14532d"
  on-primary: "#ffffff"
typography:
  body: { fontFamily: Inter, fontSize: 16px }
components:
  button: { backgroundColor: "{colors.primary}", textColor: "{colors.on-primary}" }
---

## Overview
`;
const BROKEN_REFERENCE = DESIGN.replace("{colors.primary}", "{colors.nope}");

test("design create writes only a file that lints, and replaces one only when told to", async () => {
  const repo = createPlannerRepository(
    {},
    { "Second try": `Here:\n\`\`\`md\n${DESIGN}\`\`\`\nEnjoy.`, "Write DESIGN.md": BROKEN_REFERENCE },
  );
  expect((await repo.orch("design", "create", "green")).exitCode).toBe(0);
  expect(repo.read("DESIGN.md")).toBe(DESIGN);
  expect((await repo.orch("design", "create")).exitCode).toBe(2);
  expect((await repo.orch("design", "export", "css-vars", "--prefix", "pear")).stdout).toMatch(
    /--pear-.*primary: #14532d/,
  );
  expect((await repo.orch("design", "spec", "--rules")).stdout).toContain("broken-ref");
});

test.each([
  ["a broken reference", BROKEN_REFERENCE, 9],
  ["broken YAML", DESIGN.replace("name: Pear", "name: Pear\nname: Plum"), 3],
  ["no front matter", "# Design\n", 1],
])("design lint fails on %s, and export refuses it", async (_name, text, line) => {
  const repo = createScratchRepository({ "DESIGN.md": text });
  expect(await repo.orch("design", "lint")).toMatchObject({
    exitCode: 1,
    stdout: expect.stringContaining(`DESIGN.md:${line} `),
  });
  expect((await repo.orch("design", "export")).exitCode).toBe(2);
});

test("design check finds colours outside the palette, and adds the planner's findings", async () => {
  const css = "a:hover #add { color: #FFF }\n/* color: #123456 */\np { border: 1px solid #15542e; fill: url(#bad) }\n";
  const page = '<a href="#face" class="bg-[#f00]">Note: &#123;</a>';
  const findings = [{ file: "a.css", line: 1, message: "The font is not Inter." }];
  const repo = createPlannerRepository(
    { "DESIGN.md": DESIGN, "a.css": css, "a.html": page },
    { "Audit files": { findings } },
  );
  expect((await repo.json("design", "check", "--quick")).problems).toMatchObject([
    { file: "a.css", line: 3, remedy: "The nearest token is primary (#14532d)." },
    { file: "a.html", message: "#f00 is not a colour of the design." },
  ]);
  expect(repo.listPrompts()).toEqual([]);
  expect((await repo.json("design", "check", "a.css")).problems).toMatchObject([{ line: 3 }, findings[0]]);
});

test("a lesson is recorded as given, as the planner derives it, or verbatim when the planner fails", async () => {
  const repo = createPlannerRepository(
    {},
    { "Record a lesson": { title: "Locks", avoid: "Migrate in batches", tags: ["sql"] } },
  );
  repo.env.GH_TOKEN = "tracker-token-value";
  await repo.orch("learning", "It logged tracker-token-value", "--avoid", "Mask it", "--tags", "logs, auth");
  expect(repo.listPrompts()).toEqual([]);
  await repo.orch("learning", "The", "table", "locked");
  repo.answer({});
  await repo.orch("learning", "The clock was real");
  const text = repo.read("ai-docs/lessons.md");
  expect(text.match(/^### .*/gm)).toEqual(["### It logged [secret]", "### Locks", "### The clock was real"]);
  expect(text).toMatch(
    /Date:\*\* \d{4}-\d\d-\d\d\n- \*\*What went wrong:\*\* The table locked\n- \*\*How to avoid:\*\* Migrate in batches/,
  );
});

test("orch tools starts a catalogue, unless it is a dry run", async () => {
  const repo = createScratchRepository({ "package.json": '{ "scripts": { "seed": "x" } }', "pnpm-lock.yaml": "" });
  await repo.orch("tools", "--dry-run");
  expect(repo.has("ai-docs")).toBe(false);
  await repo.orch("tools");
  expect(repo.read("ai-docs/tools.yaml")).toContain("how_to_invoke: pnpm run seed");
  expect(await repo.json("tools")).toMatchObject({ added: [], written: false });
});

test("manual-verify runs the uncommitted program in a copy, and lists the manual steps", async () => {
  const model = await startMockModel(({ turn, results }) => {
    if (turn === 0) return createShellReply("sh greet.sh | tee output.log");
    const checks = [
      { check: "It greets", result: "passed", evidence: JSON.stringify(results[0]) },
      { check: "It sounds warm", result: "Needs-Person", evidence: "Read it aloud" },
    ];
    return createTextReply(JSON.stringify({ checks }));
  });
  const repo = installPi(createScratchRepository({ "greet.sh": "echo old", ...getSandboxConfigFiles() }), model);
  repo.write({ "greet.sh": "echo hello" });
  const { exitCode, stdout } = await repo.orch("manual-verify", "The greeting is warm");
  expect(stdout).toMatch(/Passed:\n.*It greets\n.*hello.*\n\nNeeds manual check:\n.*It sounds warm/);
  expect(exitCode).toBe(1);
  expect(repo.has("output.log")).toBe(false);
  expect(fs.readdirSync(repo.env.TMPDIR).filter((name) => name.startsWith("orch-verify"))).toEqual([]);
});
