import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { parseMegabytes, watchMemory } from "./memory.js";
import { NODE, ORCH } from "./scratch-environment.js";

const PRELOAD_PATH = fileURLToPath(new URL("peak.cjs", import.meta.url));

/** Runs Node in the repository of `scratch`, and resolves to { ms, mb, stdout }. Any other exit code rejects. */
export async function timeNode(scratch, args, exitCode = 0) {
  const start = performance.now();
  const stdio = ["ignore", "pipe", "pipe", "pipe"];
  const child = spawn(NODE, ["--require", PRELOAD_PATH, ...args], { cwd: scratch.root, env: scratch.env, stdio });
  const [[code], stdout, stderr, status] = await Promise.all([once(child, "exit"), ...child.stdio.slice(1).map(text)]);
  const ms = performance.now() - start;
  if (code !== exitCode) throw new Error(`${args.join(" ")} exited with ${code}: ${(stdout + stderr).slice(-600)}`);
  return { ms, mb: parseMegabytes(status, "VmHWM"), stdout };
}

/** The same for an `orch` command that runs a batch to its end. The memory is that of the batch's process. */
export async function timeBatch(scratch, args, exitCode) {
  const stopSampling = watchMemory(scratch);
  const result = await timeNode(scratch, [ORCH, ...args], exitCode).finally(stopSampling);
  return { ...result, mb: stopSampling().batch };
}
