import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { getProcessIdentity, isAlive } from "../../src/process/identity.ts";
import { terminateMarkedProcesses } from "../../src/process/process-tree.ts";
import { runProgram } from "../../src/process/run.ts";
import { bsdTable } from "../../src/process/table.ts";
import { createTestEnvironment, waitUntil } from "../support/environment.js";

async function runAndCapture(command, options = {}, environment = createTestEnvironment()) {
  const output = { stdout: "", stderr: "" };
  const onOutput = (text, stream) => {
    output[stream] += text;
  };
  const result = await runProgram({ command, cwd: environment.dir, env: environment.env, onOutput, ...options });
  return { ...result, ...output, remainingPids: environment.processes() };
}

const spawnUnrelatedProcess = (environment, env = {}) =>
  spawn("sleep", ["600"], { env: { ...environment.env, ...env }, detached: true });

test("a program gets its input and only the given environment", async () => {
  expect(await runAndCapture('cat; printf "[$VITEST]" >&2; exit 3', { input: "héllo\n" })).toMatchObject({
    ended: "exit",
    exitCode: 3,
    stdout: "héllo\n",
    stderr: "[]\n",
  });
});

test("an argv is not interpreted by a shell, and a program that does not exist is missing", async () => {
  expect((await runAndCapture(["echo", "$HOME; ls"])).stdout).toBe("$HOME; ls\n");
  expect((await runAndCapture(["no-such-program"], { input: "x" })).ended).toBe("missing");
});

test("input that the program never reads is no error", async () => {
  expect((await runAndCapture("true", { input: "x".repeat(5_000_000) })).exitCode).toBe(0);
});

test("output comes in whole lines, and an overlong one is truncated", async () => {
  const chunks = [];
  const script = "printf ab; sleep 0.05; echo c; head -c 300000 /dev/zero | tr '\\0' x; echo; echo end";
  await runAndCapture(script, { maxLineLength: 10, onOutput: (text) => chunks.push(text) });
  expect(chunks.every((chunk) => chunk.endsWith("\n"))).toBe(true);
  expect(chunks.join("")).toBe("abc\nxxxxxxxxxx…\nend\n");
});

test.each([
  ["lines", "yes 0123456789012345678901234567890123456789"],
  ["one line", "cat /dev/zero"],
])("memory stays flat through 1 GB of %s", async (_, source) => {
  const before = process.memoryUsage.rss();
  let peak = before;
  const timer = setInterval(() => {
    peak = Math.max(peak, process.memoryUsage.rss());
  }, 50);
  const { exitCode } = await runAndCapture(`${source} | head -c 1000000000`, { onOutput() {} });
  clearInterval(timer);
  expect(exitCode).toBe(0);
  expect(peak - before).toBeLessThan(150e6);
});

test.each([
  ["holds the pipes", "sleep 600 &"],
  ["is an orphan in a session of its own", "(setsid sleep 600 &)"],
  ["dropped the marker", "env -i TEST_ROOT=$TEST_ROOT sleep 600 &"],
  ["ignores SIGTERM", "trap '' TERM; setsid sleep 600 &"],
])("a descendant that %s is gone when the run settles", async (_, script) => {
  expect(await runAndCapture(script)).toMatchObject({ exitCode: 0, remainingPids: [] });
});

test("an abort ends a child with no marker in its own session, but not an unrelated process", async () => {
  const environment = createTestEnvironment();
  const controller = new AbortController();
  const script = "setsid env -i TEST_ROOT=$TEST_ROOT sh -c 'touch ready; exec sleep 600' & wait";
  const running = runAndCapture(script, { signal: controller.signal }, environment);
  const other = spawnUnrelatedProcess(environment);
  await waitUntil(() => existsSync(join(environment.dir, "ready")));
  controller.abort();
  expect(await running).toMatchObject({ ended: "aborted", remainingPids: [other.pid] });
});

test("timeout and idleTimeout are distinguished, and progress dots count as output", async () => {
  expect((await runAndCapture("sleep 600", { idleTimeout: 50, timeout: 2 ** 40 })).ended).toBe("idle");
  expect((await runAndCapture("while printf .; do sleep 0.05; done", { idleTimeout: 2000, timeout: 2500 })).ended).toBe(
    "timeout",
  );
});

test("an error thrown by the reader ends the program and is passed on", async () => {
  const environment = createTestEnvironment();
  const onOutput = () => {
    throw new Error("disk full");
  };
  await expect(runAndCapture("echo x; sleep 600", { onOutput }, environment)).rejects.toThrow("disk full");
  expect(environment.processes()).toEqual([]);
});

test("endMarked matches the exact variable name", async () => {
  const environment = createTestEnvironment();
  const marker = `MARK_${process.pid}`;
  spawnUnrelatedProcess(environment, { [marker]: "" });
  const other = spawnUnrelatedProcess(environment, { [`X${marker}`]: "1", [`${marker}0`]: "1", VALUE: `${marker}=1` });
  expect(await terminateMarkedProcesses(marker)).toBe(1);
  expect(environment.processes()).toEqual([other.pid]);
});

test("an identity does not match a reused PID or a zombie", async () => {
  const parent = spawn("sh", ["-c", "sleep 600 & echo $!; exec sleep 600"], { env: createTestEnvironment().env });
  const child = getProcessIdentity(Number((await once(parent.stdout, "data"))[0]));
  expect(isAlive(child)).toBe(true);
  expect(isAlive({ ...child, started: getProcessIdentity(process.pid).started })).toBe(false);
  process.kill(child.pid);
  await waitUntil(() => !isAlive(child));
  expect([getProcessIdentity(0), getProcessIdentity(-1)]).toEqual([undefined, undefined]);
});

test("the table read from ps reports a process's parent, group, start and environment", () => {
  const { pid } = spawnUnrelatedProcess(createTestEnvironment(), { MARK: "1" });
  const row = bsdTable.listProcesses().find((row) => row.pid === pid);
  expect(row).toMatchObject({ parent: process.pid, group: pid, started: bsdTable.getProcess(pid).started });
  expect(row.started).toBeGreaterThanOrEqual(bsdTable.getProcess(process.pid).started);
  expect(bsdTable.environments([pid]).get(pid)).toContain("\0MARK=");
});
