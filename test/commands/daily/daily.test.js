import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { refreshDailyIfUsed } from "../../../src/batch/refresh-daily.js";
import { invokeCommand } from "../../../src/commands/invoke.js";
import { openProject } from "../../../src/project/project.js";
import {
  createBacklogRepository,
  createItem,
  createTasksJson,
  getDependencyIdsById,
  getStatesById,
  listChangedLines,
  TASKS_JSON,
} from "../../support/backlogs.js";

function createDailyRepository(files) {
  const repo = createBacklogRepository(files);
  const context = { cwd: repo.root, env: repo.env, frontend: "library", say() {} };
  const run = async (name, args = {}) => (await invokeCommand(name, args, context)).data;
  return { ...repo, context, run, today: async () => fs.readFileSync((await run("init-daily")).file, "utf8") };
}

test("add makes a task folder under the given ID, and nothing else in the checkout", async () => {
  const repo = createDailyRepository({});
  await repo.orch("add", "probe", "Measure latency", "--time", "short");
  await repo.orch("add", "web-7", "Add a cache", "--depends-on", "PROBE", "--complexity", "7");
  await repo.orch("add", "0.1", "Report", "--depends-on", "probe, WEB-7", "-d", "**Agent:** shell");
  const backlog = await repo.load();
  expect(backlog.problems).toEqual([]);
  expect(getDependencyIdsById(backlog)).toEqual({ probe: [], "WEB-7": ["probe"], 0.1: ["probe", "WEB-7"] });
  expect(backlog.tasks.map(({ size, complexity, agent }) => [size, complexity, agent])).toEqual([
    ["M", 4, undefined],
    ["S", 2, undefined],
    ["M", 7, undefined],
  ]);
  expect(repo.git("status", "--porcelain", "--ignored")).toBe("?? taskplane-tasks/");
  expect(await repo.today()).toMatch(
    /\| WEB-7 \| Add a cache \| 7.0 \| probe \| ⏳ Pending \| 2 \|.*Task Added \| probe/s,
  );
});

test.each([
  [{ id: "Probe" }, /is taken by "First"/],
  [{ id: "../up" }, /cannot be an ID/],
  [{ id: "all" }, /cannot be an ID/],
  [{ title: " " }, /title is empty/],
  [{ dependsOn: ["prob"] }, /no task "prob". Did you mean probe/],
  [{ complexity: 11 }, /from 1 to 10/],
  [{ area: "api" }, /no area "api"/],
])("add refuses %j and writes nothing", async (args, message) => {
  const repo = createDailyRepository({});
  await repo.run("add", { id: "probe", title: "First" });
  await expect(repo.run("add", { id: "next", title: "Second", ...args })).rejects.toThrow(message);
  expect(fs.readdirSync(join(repo.root, "taskplane-tasks"))).toEqual(["probe"]);
});

test("in another tool's backlog, the task gets that tool's ID and is still found by its name", async () => {
  const repo = createDailyRepository(createTasksJson(createItem(1)));
  expect(await repo.run("add", { id: "probe", title: "Measure" })).toMatchObject({ id: "2" });
  await repo.run("add", { id: "cache", title: "Cache", dependsOn: ["probe,1"] });
  expect(getDependencyIdsById(await repo.load())).toEqual({ 1: [], 2: [], 3: ["2", "1"] });
  const before = repo.read(TASKS_JSON);
  await repo.run("update", { id: "probe", status: "done" });
  expect(listChangedLines(before, repo.read(TASKS_JSON))).toEqual(['"status": "done",']);
  await expect(repo.run("update", { id: "probe", status: "pending" })).rejects.toThrow(/2 is done.*tasks.json:\d+/);
});

test("update completes a task for the engine too, and can reopen it", async () => {
  const repo = createDailyRepository({});
  await repo.run("add", { id: "probe", title: "Measure" });
  await repo.run("update", { id: "probe", status: "running" });
  expect(await repo.today()).toContain("🔄 Running");
  await repo.run("update", { id: "probe", status: "completed", notes: "p95 is 80 ms" });
  expect(getStatesById(await repo.load())).toEqual({ probe: "done" });
  expect(await repo.today()).toMatch(/✅ Completed.*\| \d\d:\d\d:\d\d \| Marked Completed \| probe: p95 is 80 ms/s);
  await repo.run("update", { id: "probe", status: "pending" });
  expect(getStatesById(await repo.load())).toEqual({ probe: "open" });
  await expect(repo.run("update", { id: "probe", status: "nearly" })).rejects.toThrow(/not a status/);
});

test("logs written at the same moment all reach the file", async () => {
  const repo = createDailyRepository({});
  const details = ["one", "two", "three", "four"];
  const [{ file }] = await Promise.all(details.map((detail) => repo.json("log", "probe", "--detail", detail)));
  const logged = [...fs.readFileSync(file, "utf8").matchAll(/\| probe \| (\w+) \|/g)].map((match) => match[1]);
  expect(logged.sort()).toEqual(details.sort());
});

test("init-daily saves --dir", async () => {
  const repo = createDailyRepository({});
  await repo.run("init-daily", { dir: "notes" });
  expect((await repo.run("log", { id: "Standup" })).file).toMatch(/repo\/notes\/orchard-[\d-]+\.md$/);
});

test("the end of a batch refreshes the file only where the daily backlog is in use", async () => {
  const repo = createDailyRepository(createTasksJson(createItem(1)));
  const project = await openProject(repo.context);
  await refreshDailyIfUsed(project);
  expect(repo.has(".git/orch/daily")).toBe(false);
  const { file } = await repo.run("init-daily");
  repo.write(createTasksJson(createItem(1), createItem(2)));
  await refreshDailyIfUsed(project);
  expect(fs.readFileSync(file, "utf8")).toContain("Part 2");
});
