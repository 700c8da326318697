import { expect, test } from "vitest";
import { installPi } from "../support/agents.js";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { createShellReply, createTextReply, startMockModel } from "../support/model.js";

const getTaskId = ({ prompt }) => prompt.match(/\((\w-\d)\)/)[1];
const createFinishReply = (id) =>
  createShellReply(`echo > ${id}.txt; cd taskplane-tasks/${id}-task; sed -i 's/\\[ \\]/[x]/' STATUS.md; : > .DONE`);

async function createPiRepository(script, options) {
  const model = await startMockModel(script);
  return {
    model,
    repo: installPi(createTestRepository({ ...options, config: { agent: "pi", ...options.config } }), model),
  };
}

test("a budget pauses a worker that makes no progress, counts across a resume, and can be raised", async () => {
  let advances = false;
  const script = (request) =>
    !advances
      ? createShellReply(`echo ${request.turn} > kept`)
      : request.turn
        ? createTextReply("done")
        : createFinishReply("A-1");
  const { repo, model } = await createPiRepository(script, { tasks: [createTaskFiles("A-1")] });
  const paused = await repo.run("all", "--budget", "500 tokens");
  expect(paused).toMatchObject({
    exitCode: 1,
    state: "paused",
    pause: { cause: "budget" },
    tasks: [{ state: "waiting" }],
  });

  const requestCount = model.requests.length;
  expect((await repo.runCommand("resume")).state).toBe("paused");
  expect(model.requests).toHaveLength(requestCount);

  advances = true;
  const batch = await repo.runCommand("resume", "--budget", "5");
  expect(batch.listFiles()).toEqual(expect.arrayContaining(["kept", "A-1.txt"]));
  expect(batch.getTask("A-1").spend.worker.output).toBe(paused.spend.output + 20);
  expect((await repo.orch("status")).stdout).toMatch(/By role: worker [\d,]+ tokens, \$0\.000\d/);
});

test("a task that reaches its own budget stops, and the others continue", async () => {
  const script = (request) =>
    getTaskId(request) === "A-1"
      ? createShellReply(`echo ${request.turn}`)
      : request.turn
        ? createTextReply("done")
        : createFinishReply("B-1");
  const { repo } = await createPiRepository(script, {
    tasks: [createTaskFiles("A-1"), createTaskFiles("B-1")],
    config: { taskBudget: "500 tokens" },
  });
  const batch = await repo.run("all");
  expect(batch.getTaskStates()).toEqual({ "A-1": "blocked", "B-1": "done" });
  expect(batch.getTask("A-1").reason).toContain("--task-budget");
});

test("a hung worker is restarted, and one in a long silent command is not", async () => {
  let hung = false;
  const script = (request) => {
    if (getTaskId(request) === "B-1") return [createShellReply("sleep 9"), createFinishReply("B-1")][request.turn];
    if (hung) return request.turn ? createTextReply("done") : createFinishReply("A-1");
    hung = true;
    return new Promise(() => {});
  };
  const { repo } = await createPiRepository(script, {
    tasks: [createTaskFiles("A-1"), createTaskFiles("B-1")],
    config: { stallTimeout: 4 },
  });
  expect((await repo.run("all")).tasks).toMatchObject([
    { state: "done", iterations: 2 },
    { state: "done", iterations: 1 },
  ]);
});

test("a worker started ahead of its task has a fresh context, the task's model and the AGENTS.md that has landed", async () => {
  const script = (request) =>
    request.turn > 1
      ? createTextReply("done")
      : request.turn
        ? createFinishReply(getTaskId(request))
        : createShellReply(getTaskId(request) === "B-1" ? "sleep 1; echo 'Use tabs.' > AGENTS.md" : "sleep 1");
  const tasks = [
    createTaskFiles("A-1"),
    createTaskFiles("B-1", { needs: ["A-1"] }),
    createTaskFiles("C-1", { needs: ["B-1"], header: "**Model:** mock/other" }),
  ];
  const { repo, model } = await createPiRepository(script, { tasks });
  expect((await repo.run("all")).exitCode).toBe(0);
  const firsts = model.requests.filter(({ turn }) => turn === 0);
  expect(firsts.map((request) => [getTaskId(request), request.model, request.system.includes("Use tabs.")])).toEqual([
    ["A-1", "m", false],
    ["B-1", "m", false],
    ["C-1", "other", true],
  ]);
  expect(repo.processes()).toEqual([]);
});
