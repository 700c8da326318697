import { expect, test } from "vitest";
import { createAgent } from "../../src/agents/index.ts";
import { createTestEnvironment } from "../support/environment.js";

async function runCommandAgent(script, { limits, ...turn } = {}) {
  const environment = createTestEnvironment();
  const command = Array.isArray(script) ? script : ["sh", "-c", script];
  const session = createAgent({ agent: { command }, sandbox: "workspace-write", instructions: "Ours." }).open({
    role: "worker",
    cwd: environment.dir,
    env: environment.env,
    instructions: "Standing.",
    limits: { stall: 60_000, total: 120_000, ...limits },
  });
  const result = await session.run({ prompt: "Do it.", task: { id: "T-1", dir: "/t" }, ...turn });
  expect(environment.processes()).toEqual([]);
  return result;
}

test("a command gets the prompt first, then the instructions, and its stdout is its message", async () => {
  expect(
    await runCommandAgent("cat; echo $ORCH_ROLE $ORCH_TASK_ID $ORCH_TASK_DIR; echo noise >&2; sleep 600 &"),
  ).toEqual({
    kind: "finished",
    text: "Do it.\n\nStanding.\n\nOurs.\nworker T-1 /t",
  });
});

test("the tail of a large output is kept, and events are truncated", async () => {
  let maxLength = 0;
  const onEvent = (event) => {
    maxLength = Math.max(maxLength, event.text.length);
  };
  const { text } = await runCommandAgent("seq 2000000; echo Verdict: APPROVE", { onEvent });
  expect(text).toMatch(/2000000\nVerdict: APPROVE$/);
  expect(text.length).toBeLessThanOrEqual(1_000_000);
  expect(maxLength).toBeLessThanOrEqual(16_000);
});

test("a long answer on one line, such as a plan in JSON, arrives whole", async () => {
  const { text } = await runCommandAgent("seq -s , 100000");
  expect(JSON.parse(`[${text}]`)).toHaveLength(100_000);
});

test.each([
  "it broke",
  "FAIL api.test.js: expected 429 Too Many Requests",
  "connect ECONNREFUSED 127.0.0.1:5432",
  "SyntaxError in src/rate-limit.js:401:3",
])("a command that exits 1 saying %j has failed", async (message) => {
  expect(await runCommandAgent(`echo '${message}' >&2; exit 1`)).toEqual({
    kind: "failed",
    cause: "error",
    message: `sh exited with status 1:\n${message}`,
  });
});

test.each([
  ["echo 'Error: 429 Too Many Requests' >&2", { cause: "limit" }],
  [`echo 'usage limit reached {"resets_at":1900000000}'`, { cause: "limit", until: 1_900_000_000_000 }],
  ["echo 'Not logged in' >&2", { cause: "login" }],
])("%s and exit 1 is an infrastructure failure", async (script, failure) => {
  expect(await runCommandAgent(`${script}; exit 1`)).toMatchObject({ kind: "infrastructure", failure });
});

test("a missing program is an install failure", async () => {
  expect((await runCommandAgent(["./absent"])).failure).toMatchObject({
    cause: "install",
    message: expect.stringContaining("./absent"),
  });
});

test("a hung command is stalled, while one in a long quiet build is not", async () => {
  const limits = { stall: 400 };
  expect(await runCommandAgent("exec sleep 600", { limits })).toMatchObject({ kind: "failed", cause: "stalled" });
  expect(await runCommandAgent("sleep 1.5; echo built", { limits })).toEqual({ kind: "finished", text: "built" });
});

test("a build that never ends reaches the total timeout", async () => {
  expect(await runCommandAgent("sleep 600; true", { limits: { total: 300 } })).toMatchObject({ cause: "timeout" });
});

test("an abort stops it, before the start or after", async () => {
  const controller = new AbortController();
  const { signal } = controller;
  expect(await runCommandAgent("echo up; sleep 600", { signal, onEvent: () => controller.abort() })).toEqual({
    kind: "stopped",
  });
  expect(await runCommandAgent("sleep 600", { signal })).toEqual({ kind: "stopped" });
});
