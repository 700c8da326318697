import { join } from "node:path";
import { expect, test } from "vitest";
import { groupReservationsByTask } from "../../src/authoring/dev/branch.ts";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { createLoopProject } from "../support/hosts/loop.js";

function addOrigin(repository) {
  const originPath = join(repository.dir, "origin.git");
  repository.git("clone", "-q", "--bare", ".", originPath);
  repository.git("remote", "add", "origin", originPath);
  repository.git("fetch", "-q");
  return (...args) => repository.git("-C", originPath, ...args);
}

test.each(["local", "origin"])("run and integrate work with a %s branch named orch", async (location) => {
  const repository = createTestRepository({ tasks: [createTaskFiles("A-001")] });
  (location === "origin" ? addOrigin(repository) : repository.git)("branch", "orch");
  if (location === "origin") repository.git("fetch", "-q");
  const batch = await repository.run("all");
  expect(batch.branch, batch.all).toMatch(/^orch-/);
  expect(batch.all).toMatch(/orch integrate$/m);
  expect((await repository.orch("integrate")).exitCode).toBe(0);
  expect(repository.read("A-001.txt")).toBe("A-001\n");
});

test.each(["local", "origin"])("dev reserves a task with a %s branch named task", async (location) => {
  const repository = createTestRepository({ tasks: [createTaskFiles("A-001"), createTaskFiles("A-002")] });
  const runOriginGit = addOrigin(repository);
  const runGit = location === "origin" ? runOriginGit : repository.git;
  runGit("branch", "task");
  const { branch } = await repository.json("dev", "--quick");
  expect(branch).toBe("task-A-001-work-of-a-001");
  expect(runOriginGit("branch", "--list", branch)).toContain(branch);

  runGit("branch", "-D", "task");
  runOriginGit("branch", "task-A-002-another-slug");
  expect((await repository.json("dev", "--list")).tasks.map(({ reason }) => reason)).toEqual([
    `is done; bring it in with: orch integrate ${branch}`,
    "is claimed by origin/task-A-002-another-slug",
  ]);
  expect((await repository.orch("integrate", branch)).exitCode).toBe(0);
  expect(repository.read("A-001.txt")).toBe("A-001\n");
});

test("loop merges a pull request with a branch named task on origin", async () => {
  const { repo, forge } = await createLoopProject("github", {
    files: createTaskFiles("A-001"),
    rules: { ci: () => "passed" },
  });
  forge.git("branch", "task", "main");
  const result = await repo.orch("loop");
  expect(result.exitCode, result.all).toBe(0);
  expect(forge.pulls).toMatchObject([{ branch: "task-A-001-work-of-a-001", state: "merged" }]);
});

test("a user's task- branch is not a reservation", () => {
  const tasks = [
    { id: "list", title: "Show items" },
    { id: "3", title: "Reset" },
    { id: "adhoc-fix-footer", title: "Fix footer" },
  ];
  const branches = ["task-list", "task-runner-v2", "task-3", "task-03-reset", "task/3", "task-adhoc-fix-footer"];
  expect(Object.fromEntries(groupReservationsByTask(tasks, branches))).toEqual({
    3: ["task-03-reset", "task/3"],
    "adhoc-fix-footer": ["task-adhoc-fix-footer"],
  });
});
