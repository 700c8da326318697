import { expect, test } from "vitest";
import { commands, InputError, orch } from "../../dist/index.js";
import { createTaskFiles, createTestRepository } from "../support/batch.js";

test("a program plans, runs, watches and integrates a batch", async () => {
  const repo = createTestRepository({ tasks: [createTaskFiles("T-1"), createTaskFiles("T-2", { needs: ["T-1"] })] });
  const options = { cwd: repo.root, env: repo.env };
  const landed = [];
  const watch = (_batch, entries) => landed.push(...entries.filter(({ type }) => type === "task.landed"));

  expect((await orch("plan", {}, options)).data.waves).toEqual([["T-1"], ["T-2"]]);
  const result = await orch("run", { targets: ["all"], verifyCmd: "test -f T-1.txt" }, { ...options, watch });
  expect([result.exitCode, result.data.verify]).toEqual([0, "test -f T-1.txt"]);
  expect(landed.map(({ id }) => id)).toEqual(["T-1", "T-2"]);
  expect(repo.has("T-2.txt")).toBe(false);
  expect((await orch("integrate", {}, options)).exitCode).toBe(0);
  expect(repo.read("T-2.txt")).toBe("T-2\n");
});

test("work that is left is an exit code, and says what clears it", async () => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("T-1", { work: 'echo "Which port?" > "$ORCH_TASK_DIR/.BLOCKED"' })],
  });
  const { exitCode, data, text } = await orch("run", {}, { cwd: repo.root, env: repo.env });

  expect([exitCode, data.tasks[0].reason]).toEqual([1, "Which port?"]);
  expect(text).toContain('orch send T-1 "your answer" | orch retry T-1');
});

test("bad input rejects with an InputError that has its problems", async () => {
  const repo = createTestRepository({ tasks: [createTaskFiles("T-1", { needs: ["T-9"] })] });
  const error = await orch("run", {}, { cwd: repo.root, env: repo.env }).catch((thrown) => thrown);

  expect(error).toBeInstanceOf(InputError);
  expect(error.problems).toMatchObject([{ file: "taskplane-tasks/T-1-task/PROMPT.md", line: expect.any(Number) }]);
  await expect(orch("nothing")).rejects.toThrow('There is no command "nothing"');
  expect(commands.map(({ name }) => name)).toContain("integrate");
});

test.each([
  ["run", { verifyCommand: "false" }, '"run" has no argument "verifyCommand". Did you mean "verifyCmd"?'],
  ["status", { json: true }, '"status" has no argument "json". It takes watch, batch.'],
  ["run", { targets: "all" }, 'targets is "all". It must be an array of strings.'],
  ["run", { lanes: 0 }, "lanes is 0. It must be a whole number, 1 or more."],
  ["run", { agent: "other" }, 'agent is "other". It must be one of pi, codex, claude.'],
  ["run", ["all"], `The arguments of "run" must be an object, not [ 'all' ].`],
  ["retry", {}, "id is missing. It must be a string."],
  ["pause", { id: "T-1" }, '"pause" has no argument "id". It takes no arguments.'],
])("orch(%j, %j) rejects with an InputError and starts no batch", async (name, args, message) => {
  const repo = createTestRepository({ tasks: [createTaskFiles("T-1")] });
  const options = { cwd: repo.root, env: repo.env };
  const error = await orch(name, args, options).catch((thrown) => thrown);

  expect(error).toBeInstanceOf(InputError);
  expect(error.message).toBe(message);
  expect((await orch("status", {}, options)).data.state).toBeNull();
});

test("a numeric budget, a string message and absent values are accepted", async () => {
  const repo = createTestRepository({
    tasks: [createTaskFiles("T-1", { work: 'echo "Which port?" > "$ORCH_TASK_DIR/.BLOCKED"' })],
  });
  const options = { cwd: repo.root, env: repo.env };
  const result = await orch("run", { budget: 5, lanes: undefined, model: null, unknown: undefined }, options);
  expect(result.data.tasks[0].state).toBe("blocked");
  expect((await orch("send", { id: "T-1", message: "Use port 80" }, options)).exitCode).toBe(0);
  await orch("status", { watch: true }, options);
});

test("the exported command table describes positionals and options as plain data", () => {
  const { positionals, options } = commands.find(({ name }) => name === "retry");
  expect(positionals).toEqual([{ name: "id", describe: "The task's ID", required: true, completes: "task" }]);
  expect(options["verify-cmd"]).toEqual({ type: "string", describe: expect.any(String) });
});
