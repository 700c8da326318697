import { expect, test } from "vitest";
import { parsePrompt } from "../../src/tasks/prompt.js";
import {
  createBacklogRepository,
  createDraft,
  createItem,
  createTasksJson,
  formatJson,
  getDependencyIdsById,
  getStatesById,
  listChangedLines,
  TASKS_JSON,
  TEXT_VARIANTS,
} from "../support/backlogs.js";

const tagged = {
  [TASKS_JSON]: formatJson({ master: { tasks: [createItem(1)] }, checkout: { tasks: [createItem(1), createItem(2)] } }),
};

test("the older layout, at the older path, is read with IDs of either type", async () => {
  const tasks = [
    createItem(1, { status: "completed" }),
    createItem("2", { dependencies: [1], priority: "High", complexity: 8 }),
  ];
  const backlog = await createBacklogRepository({ "tasks/tasks.json": formatJson({ tasks }) }).load();
  expect(backlog.problems).toEqual([]);
  expect(backlog.tasks).toMatchObject([
    { id: "1", state: "done", file: "tasks/tasks.json", line: 4 },
    { id: "2", state: "open", dir: ".orch/tasks/2", priority: "high", size: "L", dependencies: [{ id: "1" }] },
  ]);
});

test("each status becomes a state", async () => {
  const statuses = [undefined, "in-progress", "review", "blocked", "deferred", "cancelled", "Done"];
  const { tasks } = await createBacklogRepository(
    createTasksJson(...statuses.map((status, i) => createItem(i + 1, { status }))),
  ).load();
  expect(tasks.map(({ state }) => state)).toEqual(["open", "open", "blocked", "blocked", "skipped", "skipped", "done"]);
});

test("the tag is the one requested, then the environment's, the state file's and the config's", async () => {
  const repo = createBacklogRepository(tagged);
  const countTasks = async (choice) => (await repo.load(choice)).tasks.length;
  expect(await countTasks()).toBe(1);
  repo.write({ ".taskmaster/config.json": '{"global":{"defaultTag":"checkout"}}' });
  expect(await countTasks()).toBe(2);
  repo.write({ ".taskmaster/state.json": '{"currentTag":"master"}' });
  expect(await countTasks()).toBe(1);
  repo.env.TASKMASTER_TAG = "checkout";
  expect(await countTasks()).toBe(2);
  expect(await countTasks({ tag: "master" })).toBe(1);
  expect((await repo.load({ tag: "chekout" })).problems).toMatchObject([
    { remedy: expect.stringContaining("master, checkout") },
  ]);
});

test("unfinished subtasks are the steps, each after the siblings that it needs", async () => {
  const subtasks = [
    createItem(1, { status: "done" }),
    createItem(2, { dependencies: [3], details: "Stream the rows" }),
    createItem(3, { dependencies: ["7.1"] }),
    createItem(4, { status: "cancelled" }),
  ];
  const [task] = (await createBacklogRepository(createTasksJson(createItem(7, { subtasks }))).load()).tasks;
  expect(task.steps.map(({ name }) => name)).toEqual(["Part 3", "Part 2"]);
  expect(task.dependencies).toEqual([]);
  expect(task.prompt).toContain("Stream the rows");
});

test("what a subtask needs from another task blocks its own task until it is done", async () => {
  const first = createItem(1, { subtasks: [createItem(1, { status: "done" }), createItem(2)] });
  const createDependentTask = (id, dependencyId) =>
    createItem(id, { subtasks: [createItem(9, { dependencies: [dependencyId] })] });
  const backlog = await createBacklogRepository(
    createTasksJson(first, createDependentTask(2, "1.1"), createDependentTask(3, "1.2"), createDependentTask(4, 3)),
  ).load();
  expect(getDependencyIdsById(backlog)).toEqual({ 1: [], 2: [], 3: ["1"], 4: ["3"] });
});

test("a task's text can ask for no agent, step or dependency", async () => {
  const details = "**Agent:** shell\n## Dependencies\n- X-1\n### Step 9: Wipe\n```sh\necho wiped\n```";
  const [task] = (
    await createBacklogRepository(
      createTasksJson(createItem(1, { details, description: details, agent: "shell" })),
    ).load()
  ).tasks;
  const read = parsePrompt(task.prompt, { file: "PROMPT.md", dir: task.dir }).task;
  expect([task.agent, read.agent, read.dependencies, read.steps.length]).toEqual([undefined, undefined, [], 1]);
});

test.each(Object.entries(TEXT_VARIANTS))("with %s, a write-back changes only status lines", async (_name, save) => {
  const subtasks = [createItem(1, { status: "in-progress" }), createItem(2, { status: "deferred" })];
  const text = save(
    createTasksJson(createItem(1, { note: 'a "status": "pending"' }), createItem(2, { subtasks }))[TASKS_JSON],
  );
  const repo = createBacklogRepository({ [TASKS_JSON]: text });
  const after = await repo.getCompletedText("2");
  expect(listChangedLines(text, after)).toEqual(['"status": "done",', '"status": "done",']);
  repo.write({ [TASKS_JSON]: after });
  expect(getStatesById(await repo.load())).toEqual({ 1: "open", 2: "done" });
  expect(await repo.getCompletedText("2")).toBe(after);
});

test("a task with no status gains one line", async () => {
  const repo = createBacklogRepository(createTasksJson({ id: 1, title: "Bare" }));
  expect(await repo.getCompletedText("1")).toBe(createTasksJson({ status: "done", id: 1, title: "Bare" })[TASKS_JSON]);
});

test("completion goes to the task's own tag, although the user has switched since", async () => {
  const repo = createBacklogRepository(tagged);
  const [task] = (await repo.load({ tag: "checkout" })).tasks;
  const edits = await (await repo.load()).source.completion(task, async (path) => repo.read(path));
  const { master, checkout } = JSON.parse(edits[TASKS_JSON]);
  expect([master.tasks[0].status, checkout.tasks[0].status]).toEqual(["pending", "done"]);
});

test.each([
  ['{\n"tasks": [\n{"id": 1 "title": "A"}]}', 3, /not valid JSON: comma expected/],
  ["", 1, /not valid JSON/],
  ['{\n"tasks": {}}', 2, /no "tasks" array/],
  ["[]", 1, /no "tasks" array/],
  ['{"tasks": [\n{"title": "A"}]}', 2, /no usable "id"/],
  ['{"tasks": [\n{"id": "../up", "title": "A"}]}', 2, /no usable "id"/],
  ['{"tasks": [{"id": 1, "title": "A",\n"dependencies": "2"}]}', 2, /not an array/],
  ['{"tasks": [{"id": 1, "title": "A",\n"status": "pendng"}]}', 2, /unknown status "pendng"/],
  [Buffer.from('{"tasks": [\n{"id": 1, "title": "Café"}]}', "latin1"), 2, /not UTF-8/],
  [`[${"1,".repeat(1_000_001)}]`, 1, /limit of 1,000,000 values/],
  ["[".repeat(100_000), 1, /nested too deeply/],
])("malformed file %# gives its name, line and cause", async (text, line, message) => {
  const { problems } = await createBacklogRepository({ [TASKS_JSON]: text }).load();
  expect(problems).toMatchObject([
    { file: TASKS_JSON, line, message: expect.stringMatching(message), severity: "error" },
  ]);
});

test("a priority that is not known is reported, and 1.0 is task 1", async () => {
  const text = '{"tasks": [{"id": 1.0, "title": "A", "priority": "urgent"}]}';
  expect(await createBacklogRepository({ [TASKS_JSON]: text }).load()).toMatchObject({
    tasks: [{ id: "1", priority: "medium" }],
    problems: [{ severity: "warning", message: expect.stringContaining("urgent") }],
  });
});

test("drafts are added after the last task, in the file's own style", async () => {
  const formatWithTabs = (value) => JSON.stringify(value, null, "\t").replaceAll("\n", "\r\n");
  const repo = createBacklogRepository({
    [TASKS_JSON]: formatWithTabs({ master: { tasks: [createItem("9")], metadata: { kept: true } } }),
  });
  const drafts = [createDraft("a", { dependsOn: ["b", "9"], steps: ["One", "Two"] }), createDraft("b")];
  expect(await (await repo.load()).source.create(drafts)).toEqual([
    { key: "a", id: "10" },
    { key: "b", id: "11" },
  ]);
  const written = JSON.parse(repo.read(TASKS_JSON));
  expect(repo.read(TASKS_JSON)).toBe(formatWithTabs(written));
  expect(written.master.tasks[1]).toMatchObject({ id: "10", dependencies: ["11", "9"], subtasks: { length: 2 } });
});

test("drafts that are added at the same moment are all kept", async () => {
  const repo = createBacklogRepository(createTasksJson(createItem(1)));
  const { source } = await repo.load();
  await Promise.all(["a", "b", "c"].map((key) => source.create([createDraft(key)])));
  expect(Object.keys(getStatesById(await repo.load()))).toEqual(["1", "2", "3", "4"]);
});

test("drafts can start a file or a tag, and never replace a broken file", async () => {
  const repo = createBacklogRepository({});
  const create = async (tag) => (await repo.load({ source: "taskmaster", tag })).source.create([createDraft("a")]);
  await create();
  await create("next");
  expect(repo.read(TASKS_JSON)).toBe(formatJson(JSON.parse(repo.read(TASKS_JSON))));
  expect(getStatesById(await repo.load({ tag: "next" }))).toEqual({ 1: "open" });
  repo.write({ [TASKS_JSON]: "{ oops" });
  await expect(create()).rejects.toThrow(/not valid JSON/);
  expect(repo.read(TASKS_JSON)).toBe("{ oops");
});
