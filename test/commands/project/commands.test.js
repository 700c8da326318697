import fs from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { expect, test } from "vitest";
import { createScratchRepository } from "../../support/environment.js";
import { requireSandbox } from "../../support/programs.js";
import { createTaskFolders } from "../../support/tasks.js";

const EXAMPLE = "taskplane-tasks/EXAMPLE-001-hello-world";
const NODE_PROJECT = { "package.json": JSON.stringify({ scripts: { test: "node --test" } }) };

test("init writes examples that plan side by side, and a config that fits its schema", async () => {
  const repo = createScratchRepository(NODE_PROJECT);
  await repo.orch("init", "--preset", "full");
  expect(await repo.json("plan", "all")).toMatchObject({ waves: [["EXAMPLE-001", "EXAMPLE-002"]], problems: [] });
  const config = JSON.parse(repo.read("orch.config.json"));
  expect(config).toMatchObject({ tasks: ["taskplane-tasks"], lanes: 4, verify: "npm test" });
  const fits = new Ajv({ strict: false }).compile(JSON.parse(repo.read(config.$schema)));
  expect([fits(config), fits({ lanes: "many" }), fits({ agent: { command: ["a", "b"] } })]).toEqual([
    true,
    false,
    true,
  ]);
});

test.each([
  [["--dry-run"], 0],
  [["--tasks-root", "../outside"], 2],
  [["--tasks-root", "package.json/tasks"], 2],
])("init %j writes nothing", async (options, exitCode) => {
  const repo = createScratchRepository(NODE_PROJECT);
  expect((await repo.orch("init", ...options)).exitCode).toBe(exitCode);
  expect(repo.git("status", "--porcelain")).toBe("");
});

test.each([
  [["--no-examples"], {}, []],
  [["--tasks-root", "docs/tasks"], {}, []],
  [["--tasks-root", "docs/tasks", "--include-examples"], {}, ["EXAMPLE-001", "EXAMPLE-002"]],
  [[], createTaskFolders({ "A-1": {} }), ["A-1"]],
])("init %j adds examples only where they are expected", async (options, files, ids) => {
  const repo = createScratchRepository(files);
  await repo.orch("init", ...options);
  expect((await repo.json("list")).tasks.map(({ id }) => id)).toEqual(ids);
});

test("init keeps the user's files, and with --force keeps copies of them", async () => {
  const userContent = '{ "lanes": 2 }';
  const repo = createScratchRepository({ "orch.config.json": userContent });
  await repo.orch("init");
  expect([repo.read("orch.config.json"), repo.has(`${EXAMPLE}/STATUS.md`)]).toEqual([userContent, true]);
  const { backup } = await repo.json("init", "--force");
  expect(repo.read("orch.config.json")).not.toBe(userContent);
  expect(fs.readFileSync(join(backup, "orch.config.json"), "utf8")).toBe(userContent);
});

test("init does not hide a Taskplane config", async () => {
  const repo = createScratchRepository({ ".pi/taskplane-config.json": '{"taskRunner":{"paths":{"tasks":"jobs"}}}' });
  await repo.orch("init");
  expect([repo.has("orch.config.json"), repo.has("jobs/CONTEXT.md")]).toEqual([false, true]);
});

test("config shows defaults, settings and detected commands", async () => {
  const repo = createScratchRepository({
    ...NODE_PROJECT,
    "orch.config.json": '{"lanes":2,"roles":{"reviewer":{"agent":"codex"}}}',
  });
  expect(await repo.json("config")).toMatchObject({
    file: "orch.config.json",
    settings: {
      lanes: 2,
      verifyTimeout: 1800,
      verify: "npm test",
      setup: false,
      roles: { reviewer: { agent: "codex" } },
    },
    detected: ["verify", "setup"],
  });
});

test("doctor passes a working project, warns that nothing verifies, and fails a missing agent", async () => {
  requireSandbox();
  const repo = createScratchRepository({
    ...createTaskFolders({ "A-1": {} }),
    "orch.config.json": '{"agent":{"command":["./agent"]}}',
  });
  const broken = await repo.orch("doctor");
  expect([broken.exitCode, broken.stdout]).toEqual([1, expect.stringContaining("./agent was not found")]);
  repo.write({ agent: "#!/bin/sh\n" });
  const { ok, checks } = await repo.json("doctor");
  expect(ok).toBe(true);
  expect(checks).toContainEqual({
    name: "verify",
    status: "warning",
    detail: expect.stringContaining("Nothing verifies"),
  });
});

test("doctor reports an old git and a folder that is no repository", async () => {
  const repo = createScratchRepository();
  repo.write({ "../bin/git": '#!/bin/sh\n[ "$1" = --version ] && echo git version 2.9.5 || exec /usr/bin/git "$@"\n' });
  const { checks } = JSON.parse((await repo.spawn(["doctor", "--json"], { cwd: repo.home })).stdout);
  expect(checks.filter(({ status }) => status === "failed").map(({ name }) => name)).toEqual(["git", "repository"]);
});
