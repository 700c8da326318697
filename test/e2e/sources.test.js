import fs from "node:fs";
import { expect, test } from "vitest";
import {
  createHarnessFile,
  createHarnessTask,
  createItem,
  createPlanningDoc,
  createTasksJson,
  formatJson,
  getDocPath,
  HARNESS_MD,
  listChangedLines,
  TASKS_JSON,
} from "../support/backlogs.js";
import { createTaskFiles, createTestRepository } from "../support/batch.js";

const WORK = 'echo done > "made-$ORCH_TASK_ID.txt"; finish';
const listTasks = async (repo, ...args) =>
  (await repo.json("list", ...args)).tasks.map(({ id, state }) => `${id} ${state}`);

test.each([
  [
    "taskmaster",
    TASKS_JSON,
    createTasksJson(createItem(1), createItem(2), createItem(3, { dependencies: [1, 2] })),
    '"status": "done",',
  ],
  [
    "harness",
    HARNESS_MD,
    createHarnessFile(
      createHarnessTask(1),
      createHarnessTask(2),
      createHarnessTask(3, { status: "blocked", needs: "[1, 2]" }),
    ),
    "| **Status** | `done` |",
  ],
])(
  "parallel %s tasks each change their own status line, whatever the workers do to the file",
  async (_name, file, files, line) => {
    const worker = `mark $ORCH_TASK_ID; await 1; await 2; echo "$ORCH_TASK_ID was here" >> ${file}; ${WORK}`;
    const repo = createTestRepository({ files, worker });
    const batch = await repo.run("all");
    expect(batch.getTaskStates()).toEqual({ 1: "done", 2: "done", 3: "done" });
    for (const { id, commit } of batch.tasks) {
      expect(repo.git("diff", "--name-only", `${commit}~`, commit).split("\n")).toEqual([file, `made-${id}.txt`]);
      expect(listChangedLines(repo.git("show", `${commit}~:${file}`), repo.git("show", `${commit}:${file}`))).toEqual([
        line,
      ]);
    }
    expect(repo.countCalls("merger")).toBe(0);
    await repo.orch("integrate");
    expect(await listTasks(repo)).toEqual(["1 done", "2 done", "3 done"]);
  },
);

test("planning documents run in order, past one that fails, and each commit ticks its own boxes", async () => {
  const files = { ...createPlanningDoc("0.1.8"), ...createPlanningDoc("0.1.9"), ...createPlanningDoc("0.1.10") };
  const worker = `[ $ORCH_TASK_ID = 0.1.9 ] && { echo "Needs a key" > "$ORCH_TASK_DIR/.BLOCKED"; exit; }
    ls made-* > "saw-$ORCH_TASK_ID.txt"; ${WORK}`;
  const batch = await createTestRepository({ files, worker }).run("all");
  expect(batch.getTaskStates()).toEqual({ "0.1.8": "done", "0.1.9": "blocked", "0.1.10": "done" });
  expect(batch.show("saw-0.1.10.txt")).toBe("made-0.1.8.txt");
  expect(["0.1.9", "0.1.10"].map((id) => batch.show(getDocPath(id)).split("\n").at(-1))).toEqual([
    "- [ ] It works",
    "- [x] It works",
  ]);
});

test("an ignored backlog is marked done at integrate, in the tag that ran", async () => {
  const tags = (status) => ({
    [TASKS_JSON]: formatJson({ master: { tasks: [createItem(1, { status })] }, next: { tasks: [createItem(1)] } }),
  });
  const repo = createTestRepository({ files: { ...tags("pending"), ".gitignore": ".taskmaster/\n" }, worker: WORK });
  const batch = await repo.run("all");
  expect(batch.listFiles()).not.toContain(TASKS_JSON);
  repo.write({ ".taskmaster/state.json": '{"currentTag":"next"}' });
  await repo.orch("integrate");
  expect(repo.read(TASKS_JSON)).toBe(tags("done")[TASKS_JSON]);
});

test("a task that has landed is not confused with the one with its ID in another tag", async () => {
  const files = { [TASKS_JSON]: formatJson({ master: { tasks: [createItem(1)] }, next: { tasks: [createItem(1)] } }) };
  const repo = createTestRepository({ files, worker: 'echo done > "made-$N.txt"; finish' });
  const first = await repo.run("all");
  expect(await listTasks(repo, "--tag", "next")).toEqual(["1 waiting"]);
  expect((await repo.run("all", "--tag", "next")).listFiles()).toContain("made-2.txt");
  await repo.orch("integrate");
  await repo.orch("integrate", first.branch);
  expect([await listTasks(repo), await listTasks(repo, "--tag", "next")]).toEqual([["1 done"], ["1 done"]]);
});

test("a running batch picks up an added task, and the daily file lists it", async () => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("T-1", { work: `mark busy; await go; ${WORK}` })],
    files: { "taskplane-tasks/CONTEXT.md": "**Next Task ID:** T-2\n" },
    worker: WORK,
  });
  await repo.orch("run", "all", "--detach");
  await repo.waitForMarker("busy");
  const pid = repo.getBatchPid();
  expect(await repo.json("add", "T-2", "Follow up")).toMatchObject({ joined: true });
  const { joined, file } = await repo.json("add", "probe", "Measure", "--depends-on", "T-1");
  expect([joined, repo.getBatchPid()]).toEqual([true, pid]);
  expect(await repo.orch("update", "T-1", "completed")).toMatchObject({ exitCode: 2 });
  repo.createMarker("go");
  expect((await repo.waitForBatchExit()).getTaskStates()).toEqual({ "T-1": "done", "T-2": "done", probe: "done" });
  expect(fs.readFileSync(file, "utf8")).toMatch(/\| probe \| Measure .*✅ Completed.*Batch Finished/s);
  expect(await repo.orch("integrate")).toMatchObject({ exitCode: 0 });
  expect(await listTasks(repo)).toEqual(["probe done", "T-1 done", "T-2 done"]);
});

test("a task added to tasks.json while its batch runs undoes no completion", async () => {
  const worker = `[ $ORCH_TASK_ID = 2 ] && { mark busy; await go; }; ${WORK}`;
  const repo = createTestRepository({
    files: createTasksJson(createItem(1), createItem(2, { dependencies: [1] })),
    worker,
  });
  await repo.orch("run", "all", "--detach");
  await repo.waitForMarker("busy");
  expect(await repo.json("add", "probe", "Measure")).toMatchObject({ id: "3", joined: true });
  repo.createMarker("go");
  expect((await repo.waitForBatchExit()).getTaskStates()).toEqual({ 1: "done", 2: "done", 3: "done" });
  expect(await repo.orch("integrate")).toMatchObject({ exitCode: 0 });
  expect(await listTasks(repo)).toEqual(["1 done", "2 done", "3 done"]);
});
