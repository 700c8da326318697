import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openParseCache } from "../../src/tasks/cache.ts";
import { createFolderSource } from "../../src/tasks/folders.ts";
import { createScratchRepository, createTestEnvironment } from "../support/environment.js";
import { createPrompt, createTaskFolders } from "../support/tasks.js";

function createBacklog(files) {
  const repo = createScratchRepository(files, { commit: false });
  const source = createFolderSource({
    root: repo.root,
    areas: [{ name: "web", path: "t" }],
    cacheDir: join(repo.dir, "cache"),
  });
  return { ...repo, load: source.load };
}
const getDependencyIds = ({ tasks }) =>
  Object.fromEntries(tasks.map((task) => [task.id, task.dependencies.map(({ id }) => id)]));

test("markers and the archive give each task its state, in the order of their numbers", async () => {
  const { tasks, problems } = await createBacklog({
    ...createTaskFolders({ "A-10": {}, "A-9": {}, "A-2": {} }, "t"),
    ...createTaskFolders({ "A-1": {} }, "t/Archive"),
    "t/A-2-work/.BLOCKED": "Needs a\nlicence key\n",
    "t/A-9-work/.DONE": "",
    "t/Archive/A-3-old/.DONE": "",
    "t/notes/README.md": "",
  }).load();
  expect(problems).toEqual([]);
  expect(tasks).toMatchObject([
    { id: "A-2", state: "blocked", reason: "Needs a licence key", area: "web", dir: "t/A-2-work" },
    { id: "A-9", state: "done" },
    { id: "A-10", state: "open" },
    { id: "A-1", state: "skipped", archived: true },
    { id: "A-3", state: "done", archived: true },
  ]);
});

test("a task that is done has no problems, and takes its ID from its directory", async () => {
  const loaded = await createBacklog({
    "t/A-1-x/PROMPT.md": "# Task: B-7 — Copied\n**Repos:** api, web",
    "t/A-1-x/.DONE": "",
  }).load();
  expect(loaded).toMatchObject({ tasks: [{ id: "A-1" }], problems: [] });
});

test("a task for another repository is rejected, and one that names this one is not", async () => {
  const createTargetOptions = (name) => ({ header: `## Execution Target\n\nRepo: ${name}` });
  const { problems } = await createBacklog(
    createTaskFolders({ "A-1": createTargetOptions("api"), "A-2": createTargetOptions("repo") }, "t"),
  ).load();
  expect(problems).toMatchObject([{ task: "A-1", line: 5, severity: "error" }]);
});

test("a range omits the numbers that no task has", async () => {
  const loaded = await createBacklog(
    createTaskFolders({ "A-1": {}, "A-3": {}, "A-5": {}, "B-1": { needs: ["A-1…A-5"] } }, "t"),
  ).load();
  expect(getDependencyIds(loaded)["B-1"]).toEqual(["A-1", "A-3", "A-5"]);
});

test.each([
  ["agent", ["A-1"]],
  ["prompt", []],
])("dependencies.json with the source %s adds %j", async (source, expected) => {
  const cache = `\uFEFF${JSON.stringify({ source, tasks: { "A-2": ["web/A-1"] } })}`;
  const loaded = await createBacklog({
    ...createTaskFolders({ "A-1": {}, "A-2": {} }, "t"),
    "t/dependencies.json": cache,
  }).load();
  expect(getDependencyIds(loaded)["A-2"]).toEqual(expected);
});

test("a mention of a task is reported, and one of a standard is not", async () => {
  const { problems } = await createBacklog(
    createTaskFolders({ "A-1": {}, "A-2": { needs: ["Like A-1, in UTF-8"] } }, "t"),
  ).load();
  expect(problems).toMatchObject([{ severity: "warning", message: expect.stringContaining("mentions A-1 under") }]);
});

test("a misnamed or unreadable prompt is reported, and the other tasks are still read", async () => {
  const files = { ...createTaskFolders({ "A-1": {} }, "t"), "t/A-2/prompt.md": "", "t/A-3/PROMPT.md/inner": "" };
  const { tasks, problems } = await createBacklog(files).load();
  expect(tasks.map(({ id }) => id)).toEqual(["A-1", "A-3"]);
  expect(problems.map(({ file }) => file)).toEqual(["t/A-2/prompt.md", "t/A-3/PROMPT.md"]);
});

test("an edit is detected immediately, and a corrupt cache is ignored", async () => {
  const repo = createBacklog(createTaskFolders({ "A-1": { needs: ["B-1"] } }, "t"));
  await repo.load();
  repo.write({ "t/A-1-work/PROMPT.md": createPrompt("A-1", { needs: ["B-2"] }) });
  expect(getDependencyIds(await repo.load())).toEqual({ "A-1": ["B-2"] });
  fs.writeFileSync(join(repo.dir, "cache/prompts.json"), '{"build":');
  expect(getDependencyIds(await repo.load())).toEqual({ "A-1": ["B-2"] });
});

test("a parse is reused by the same build only", async () => {
  const { dir } = createTestEnvironment();
  async function read(build, parsedValue) {
    const cache = openParseCache(dir, "test", build);
    const value = await cache.get("a.md", "text", async () => parsedValue);
    await cache.save();
    return value;
  }
  expect([await read("one", 1), await read("one", 2), await read("two", 3)]).toEqual([1, 1, 3]);
});

test("a file is treated as unchanged only once it is old, and only until it is written again", async () => {
  const { dir } = createTestEnvironment();
  const createStats = (age) => ({ ino: 1, size: 4, ctimeMs: Date.now() - age });
  async function reopenCache(recordedStats) {
    const cache = openParseCache(dir, "test");
    await cache.get("a.md", "text", async () => "parsed", recordedStats);
    await cache.save();
    return openParseCache(dir, "test");
  }
  const [recent, old] = [createStats(-60_000), createStats(60_000)];
  expect((await reopenCache(recent)).getIfUnchanged("a.md", recent)).toBeUndefined();
  const cache = await reopenCache(old);
  expect([old, { ...old, ctimeMs: recent.ctimeMs }].map((now) => cache.getIfUnchanged("a.md", now))).toEqual([
    "parsed",
    undefined,
  ]);
});
