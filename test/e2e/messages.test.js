import { once } from "node:events";
import { expect, test } from "vitest";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { createScratchRepository } from "../support/environment.js";

const blocked = createTaskFiles("A-1", { work: 'echo $N > calls; echo why > "$ORCH_TASK_DIR/.BLOCKED"' });

test.each([
  ["run --lanes 1.5", "--lanes is 1.5. It must be a whole number, 1 or more."],
  ["logs -n 0", "--lines is 0. It must be a whole number, 1 or more."],
  ["run --max-restarts -1", "--max-restarts is -1. It must be a whole number, 0 or more."],
])("orch %s is refused", async (line, message) => {
  expect(await createScratchRepository().orch(...line.split(" "))).toMatchObject({ exitCode: 2, all: message });
});

test("rescue refuses an invalid branch name, and generates a valid one", async () => {
  const repo = createTestRepository({ tasks: [blocked] });
  await repo.run("all");
  repo.git("branch", "rescue");
  for (const [name, cause] of [
    ["a b", 'Git allows no branch named "a b".'],
    ["orch", "The branch orch/"],
    ["main/work", "The branch main exists."],
  ]) {
    const refusal = { exitCode: 2, all: expect.stringContaining(cause) };
    expect(await repo.orch("rescue", "A-1", "--branch", name)).toMatchObject(refusal);
  }
  expect((await repo.json("rescue", "A-1")).branch).toBe("rescue-A-1");
  expect((await repo.json("rescue", "A-1")).branch).toBe("rescue-A-1-2");
});

test("clean gives the command that shows each piece of work it keeps", async () => {
  const repo = createTestRepository({ tasks: [blocked] });
  await repo.run("all");
  await repo.run("all");
  const shown = [];
  for (const [, line] of (await repo.orch("clean")).all.matchAll(/\(orch (diff .*)\)/g))
    shown.push(/^\+(\d)$/m.exec((await repo.orch(...line.split(" "))).all)[1]);
  expect(new Set(shown)).toEqual(new Set(["1", "2"]));
  expect((await repo.orch("abort")).all).toMatch(/^There is nothing to abort\./);
});

test("a pause is reported once", async () => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { work: "mark working; await go" })] });
  await repo.orch("run", "all", "--detach");
  await repo.waitForMarker("working");
  await repo.orch("pause");
  expect((await repo.orch("logs")).all).toMatch(/\d {2}Paused at your request\./);
});

test("init can be undone in a repository with no commits", async () => {
  const repo = createScratchRepository({}, { commit: false });
  await repo.orch("init");
  expect(await repo.orch("clean")).toMatchObject({ exitCode: 0, all: "There is nothing to clean." });
  expect((await repo.orch("uninstall", "--yes")).exitCode).toBe(0);
  expect(repo.has("orch.config.json")).toBe(false);
});

test("with a closed stdout, list exits with 0 and run with 1", async () => {
  const repo = createTestRepository({ tasks: [createTaskFiles("A-1", { work: "await go; exit 1" })] });
  const list = repo.spawn(["list"], { all: false, buffer: false });
  list.stdout.destroy();
  const run = repo.spawn(["run", "all"], { all: false, buffer: false });
  await once(run.stdout, "data");
  run.stdout.destroy();
  repo.createMarker("go");
  expect([(await list).exitCode, (await run).exitCode]).toEqual([0, 1]);
});
