import { expect, test } from "vitest";
import {
  createBacklogRepository,
  createHarnessFile,
  createHarnessTask,
  createItem,
  createPlanningDoc,
  createTasksJson,
  getDependencyIdsById,
  getStatesById,
} from "../../support/backlogs.js";

const tasks = [
  createItem(1, { status: "done" }),
  createItem(3, { dependencies: [1], details: "Stream the rows", subtasks: [createItem(1), createItem(2)] }),
  createItem(4, { status: "blocked" }),
  createItem(5, { status: "cancelled" }),
];

test("tasks become folders with their numbers, states, steps and dependencies", async () => {
  const repo = createBacklogRepository(createTasksJson(...tasks));
  expect((await repo.json("import", "--dry-run")).tasks).toHaveLength(4);
  expect(repo.has("taskplane-tasks")).toBe(false);
  await repo.orch("import", "--prefix", "web");
  const backlog = await repo.load({ source: "folders" });
  expect(backlog.problems).toEqual([]);
  expect(getStatesById(backlog)).toEqual({
    "WEB-001": "done",
    "WEB-003": "open",
    "WEB-004": "blocked",
    "WEB-005": "skipped",
  });
  const task = backlog.tasks.find(({ id }) => id === "WEB-003");
  expect(task).toMatchObject({ dependencies: [{ id: "WEB-001" }], steps: [{ name: "Part 1" }, { name: "Part 2" }] });
  expect(repo.read(task.file)).toContain("Stream the rows");
  expect(repo.git("status", "--porcelain")).toBe("?? taskplane-tasks/");
});

test("a second import converts only what is new", async () => {
  const repo = createBacklogRepository(createTasksJson(...tasks));
  await repo.orch("import");
  repo.write(createTasksJson(...tasks, createItem(2, { dependencies: [3] })));
  expect((await repo.json("import")).tasks).toMatchObject([{ from: "2", id: "TASK-006" }]);
  expect(getDependencyIdsById(await repo.load())["TASK-006"]).toEqual(["TASK-003"]);
});

test("planning documents keep their order", async () => {
  const repo = createBacklogRepository({ ...createPlanningDoc("0.1.9"), ...createPlanningDoc("0.1.10") });
  await repo.orch("import");
  expect((await repo.load()).tasks[1]).toMatchObject({
    title: "Part 0.1.10",
    dependencies: [{ id: "TASK-001", soft: true }],
  });
});

test("a backlog with an error is not imported", async () => {
  const repo = createBacklogRepository(createHarnessFile(createHarnessTask(1), createHarnessTask(2, { needs: "[9]" })));
  const { exitCode, stderr } = await repo.orch("import");
  expect([exitCode, stderr]).toEqual([2, expect.stringMatching(/task-master.md:\d+ +2 depends on 9/)]);
  expect(repo.has("taskplane-tasks")).toBe(false);
});
