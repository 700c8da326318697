import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { StallDetector } from "../../src/agents/stall-detector.ts";
import { runProgram } from "../../src/process/run.ts";
import { spawnManagedProcess } from "../../src/process/start.ts";
import { createTaskFiles, createTestRepository } from "../support/batch.js";
import { createTestEnvironment, waitUntil } from "../support/environment.js";

/** Advances `performance.now()` by one hour with no timer having run, as a suspend does. */
function simulateSuspend() {
  const readClock = performance.now.bind(performance);
  const spy = vi.spyOn(performance, "now").mockImplementation(() => readClock() + 3_600_000);
  onTestFinished(() => {
    spy.mockRestore();
  });
}

const blockEventLoop = (durationMs) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, durationMs);

test.each(["verify", "worker"])("SIGSTOP of every process during %s is not a timeout", async (phase) => {
  const script = 'touch "$TEST_ROOT/marks/started"; for i in 1 2 3 4 5; do echo tick; sleep 0.3; done';
  const repository = createTestRepository({
    config: { stallTimeout: 3, verifyIdleTimeout: 3 },
    verify: phase === "verify" ? `if test -e a.txt; then ${script}; fi` : "true",
    tasks: [createTaskFiles("A-001", { work: `${phase === "worker" ? script : "true"}; echo a > a.txt; finish` })],
  });
  const run = repository.run("all");
  await repository.waitForMarker("started");
  const signalProcesses = (signal) => {
    for (const pid of repository.processes()) {
      try {
        process.kill(pid, signal);
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
    }
  };
  signalProcesses("SIGSTOP");
  await sleep(4000);
  signalProcesses("SIGCONT");
  const batch = await run;
  expect(batch.all).toMatch(/verify passed$/m);
  expect([batch.getTaskStates(), repository.countCalls("worker")]).toEqual([{ "A-001": "done" }, 1]);
});

test("time in which this process did not run counts towards neither timeout nor idleTimeout", async () => {
  const { dir, env } = createTestEnvironment();
  const run = runProgram({ command: "sleep 3", cwd: dir, env, timeout: 2500, idleTimeout: 2500 });
  blockEventLoop(2700);
  expect(await run).toEqual({ ended: "exit", exitCode: 0 });
});

test("a suspend does not shorten the SIGTERM grace period", async () => {
  const { dir, env } = createTestEnvironment();
  const script = `process.on("SIGTERM", () => { console.log("stopping"); setTimeout(() => process.exit(7), 400); });
    setInterval(() => {}, 1000); console.log("ready");`;
  const onOutput = (text) => (text === "ready\n" ? program.stop() : simulateSuspend());
  const program = spawnManagedProcess({ command: [process.execPath, "-e", script], cwd: dir, env, onOutput });
  expect(await program.exit).toEqual({ exitCode: 7 });
});

test.each([
  ["stalled", { stall: 1500, total: 60_000 }],
  ["timeout", { stall: 60_000, total: 1500 }],
])("an agent is not %s by a suspend, only by awake time", async (cause, limits) => {
  const results = [];
  let checkCount = 0;
  const listProcesses = () => {
    checkCount++;
    return [];
  };
  const onFailure = (result) => results.push({ cause: result.cause, checkCount });
  const watch = new StallDetector({ limits, isPlainText: true, listProcesses, onFailure });
  onTestFinished(() => watch.stop());
  simulateSuspend();
  await waitUntil(() => results.length > 0);
  expect(results[0].cause).toBe(cause);
  expect(results[0].checkCount).toBeGreaterThan(1);
});
