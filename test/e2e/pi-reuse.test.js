import { execa } from "execa";
import { expect, test } from "vitest";
import { installPi } from "../support/agents.js";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { createSuccessScript, startMockModel } from "../support/model.js";

/** Two tasks in a row on one lane. `first` runs in the first one, and each records the marker of its pi process. */
async function runTwoTasks(first, options, whileRunning) {
  const work = (id, extra) =>
    createSuccessScript(`${extra}; env | grep ^ORCH_FAMILY_ | sort > ${id}.pid; echo "[$ORCH_TASK_ID]" > ${id}.env`);
  const model = await startMockModel((request) =>
    (request.prompt.includes("T-2-task") ? work("T-2", "true") : work("T-1", first))(request),
  );
  const tasks = [createTaskFiles("T-1"), createTaskFiles("T-2", { needs: ["T-1"] })];
  const repo = installPi(createTestRepository({ tasks, config: { agent: "pi", lanes: 1 }, ...options }), model);
  const [batch] = await Promise.all([repo.run("all"), whileRunning?.(repo)]);
  expect(batch.exitCode, batch.all).toBe(0);
  return {
    repo,
    batch,
    samePi: batch.show("T-1.pid") === batch.show("T-2.pid"),
    opening: model.requests.find(({ prompt }) => prompt.includes("T-2-task")),
  };
}

test("a lane's pi process runs the next task with an empty context, and ends with the batch", async () => {
  const { repo, samePi, opening } = await runTwoTasks("echo only-the-first-saw-this");

  expect(samePi).toBe(true);
  expect(opening.turn).toBe(0);
  expect(JSON.stringify(opening.body)).not.toMatch(/only-the-first|T-1-task/);
  expect(repo.processes()).toEqual([]);
});

test("the next task reads the AGENTS.md that the last one landed", async () => {
  const { opening } = await runTwoTasks("echo 'Indent with tabs.' > AGENTS.md");
  expect(opening.system).toContain("Indent with tabs.");
});

test("a pi that left a server running is ended with it, before verify", async () => {
  const server = 'exec 9> "$TEST_ROOT/lock"; flock 9; setsid sleep 600 >/dev/null 2>&1 & true';
  const verify = 'flock -n "$TEST_ROOT/lock" true';
  expect((await runTwoTasks(server, { verify })).samePi).toBe(false);
});

test("a pi process that exits between tasks does not affect the next task", async () => {
  const verify = 'touch "$TEST_ROOT/marks/verifying"; until [ -e "$TEST_ROOT/marks/killed" ]; do sleep 0.05; done';
  const killAgent = async (repo) => {
    await repo.waitForMarker("verifying");
    await execa("kill", ["-9", ...repo.processes("ORCH_ROLE=worker").map(String)], { reject: false });
    repo.createMarker("killed");
  };
  const { batch, samePi } = await runTwoTasks("true", { verify }, killAgent);
  expect([samePi, batch.getTask("T-2").iterations, batch.getTask("T-2").unfinished]).toEqual([false, 1, 0]);
  // The replacement process may serve other tasks, so it does not have this task's marker.
  expect(batch.show("T-2.env")).toBe("[]");
});
