import { expect, test } from "vitest";
import {
  createBacklogRepository,
  createItem,
  createPlanningDoc,
  createTasksJson,
  getStatesById,
  HARNESS_MD,
  TASKS_JSON,
} from "../support/backlogs.js";

const taskFolderFiles = { "taskplane-tasks/WEB-001-a/PROMPT.md": "# Task: WEB-001 — A\n\n### Step 1: Do\n- [ ] It\n" };
const otherSourceFiles = { ...createTasksJson(createItem(1)), ...createPlanningDoc("0.1.1") };

test("task folders take precedence when they hold tasks, and the backlogs ignored are named", async () => {
  const repo = createBacklogRepository({ ...otherSourceFiles, "taskplane-tasks/CONTEXT.md": "# Area\n" });
  expect(await repo.load()).toMatchObject({
    source: { name: "taskmaster" },
    problems: [{ file: "docs/planning", severity: "warning" }],
  });
  repo.write(taskFolderFiles);
  expect(await repo.load()).toMatchObject({
    source: { name: "folders" },
    problems: [{ file: TASKS_JSON }, { file: "docs/planning" }],
  });
  expect((await repo.load({ tag: "master" })).source.name).toBe("taskmaster");
});

test("the argument overrides the config, which overrides taskloop's choice", async () => {
  const repo = createBacklogRepository({
    ...otherSourceFiles,
    ...taskFolderFiles,
    ".taskloop/config.json": '{"source":"docs"}',
  });
  expect(await repo.load()).toMatchObject({ source: { name: "docs" }, problems: [] });
  repo.write({ "orch.config.json": '{"source":"taskmaster"}' });
  expect((await repo.load()).source.name).toBe("taskmaster");
  expect((await repo.load({ source: "Folders" })).source.name).toBe("folders");
});

test("an unknown source is rejected as an argument, and is a problem with a line in a file", async () => {
  const repo = createBacklogRepository({ ...taskFolderFiles, "orch.config.json": '{\n"source": "trello"}' });
  await expect(repo.load({ source: "trello" })).rejects.toThrow(/no source "trello".*\n.*taskmaster.*jira/);
  expect(await repo.load()).toMatchObject({
    tasks: [{ id: "WEB-001" }],
    problems: [{ file: "orch.config.json", line: 2, severity: "error" }],
  });
});

test("a tag that the source would ignore is an error", async () => {
  expect((await createBacklogRepository(taskFolderFiles).load({ tag: "next" })).problems).toMatchObject([
    { severity: "error" },
  ]);
});

test("a backlog that was only shown still gives its prompts, and an edit is detected immediately", async () => {
  const repo = createBacklogRepository(createTasksJson(createItem(1, { details: "First" })));
  await repo.load({ showOnly: true });
  expect((await repo.load()).tasks[0].prompt).toContain("First");
  repo.write(createTasksJson(createItem(1, { details: "Later" })));
  expect((await repo.load()).tasks[0].prompt).toContain("Later");
});

test("a tracker's name reaches the tracker, which names the credential that it lacks", async () => {
  await expect(createBacklogRepository({}).load({ source: "linear" })).rejects.toThrow(/LINEAR_API_KEY/);
});

test("the overview that create-tasks writes is not treated as a harness backlog", async () => {
  const repo = createBacklogRepository({
    ...taskFolderFiles,
    [HARNESS_MD]: "<!-- Written by orch create-tasks -->\n# Tasks\n",
  });
  expect((await repo.load()).problems).toEqual([]);
});

test("a backlog that git ignores stays out of commits, and is marked done in the checkout once merged", async () => {
  const repo = createBacklogRepository({
    ...createTasksJson(createItem(1), createItem(2), createItem(3)),
    ".gitignore": "tasks.json\n",
  });
  const { source, tasks } = await repo.load();
  expect(source.paths(tasks)).toEqual([]);
  expect(await source.completion(tasks[0], async () => undefined)).toEqual({});
  await Promise.all(tasks.slice(0, 2).map((task) => source.merged(task, { commit: "HEAD" })));
  expect(getStatesById(await repo.load())).toEqual({ 1: "done", 2: "done", 3: "open" });
});
