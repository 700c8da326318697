// One run: `/orch all` in a real pi, timed from outside.
import fs from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { watchMemory } from "../lib/memory.js";
import { installPi, startPi } from "../lib/pi.js";
import { readFileOrEmpty, withScratchEnvironment } from "../lib/scratch-environment.js";
import { sum } from "../lib/statistics.js";
import { startModel } from "./model.js";
import { createWorkloadFiles, getExpectedOutput, getOutputPath } from "./repository.js";

const POLL_MS = 20;
/** A model call that comments on the finished batch counts towards its totals. */
const TRAILING_CALL_WAIT_MS = 500;

/** Resolves to { wall (s), kB, calls, extraCalls, all (MB), batch (MB) }, and rejects when a task's output is incorrect. */
export async function runTrial(subject, workload, timeout) {
  const model = await startModel(workload.tasks);
  return withScratchEnvironment(async (scratch) => {
    installPi(scratch, model.url);
    scratch.commit({ ...createWorkloadFiles(workload), ...subject.prepare(scratch, workload, model.url) });
    const pi = await startPi(scratch, subject.extension);
    const stopSampling = watchMemory(scratch);
    const start = performance.now();
    const landing = waitUntilLanded(scratch, workload.tasks, timeout);
    const { at, tip } = await Promise.race([landing, pi.type("/orch all").then(() => landing)]);
    const memory = stopSampling();
    const incorrectTasks = workload.tasks.filter(
      (task) => scratch.git("show", `${tip}:${getOutputPath(task.id)}`) !== getExpectedOutput(task),
    );
    if (incorrectTasks.length > 0)
      throw new Error(`The output is wrong for ${incorrectTasks.map(({ id }) => id).join(", ")}.`);
    await sleep(TRAILING_CALL_WAIT_MS);
    return { wall: (at - start) / 1000, ...summarizeCalls(model.calls), ...memory };
  }).finally(model.close);
}

const summarizeCalls = (calls) => ({
  kB: sum(calls.map(({ bytes }) => bytes)) / 1000,
  calls: calls.length,
  extraCalls: calls.filter(({ role }) => role === "merge" || role === "other").length,
});

/** The first commit on an orch branch to hold every task's output, and when it was seen. */
async function waitUntilLanded(scratch, tasks, timeout) {
  const seen = new Set();
  for (const deadline = performance.now() + timeout * 1000; performance.now() < deadline; await sleep(POLL_MS)) {
    for (const tip of listOrchTips(scratch.root).filter((commit) => !seen.has(commit))) {
      seen.add(tip);
      const at = performance.now();
      const present = scratch.git("ls-tree", "--name-only", tip, "out/").split("\n");
      if (tasks.every(({ id }) => present.includes(getOutputPath(id)))) return { at, tip };
    }
  }
  throw new Error(`Not every task had landed after ${timeout} s.`);
}

/** Read from disk, so that watching starts no process. Nothing packs refs here. */
function listOrchTips(root) {
  const directory = join(root, ".git/refs/heads/orch");
  const names = fs.existsSync(directory) ? fs.readdirSync(directory).filter((name) => !name.endsWith(".lock")) : [];
  return names.map((name) => readFileOrEmpty(join(directory, name)).trim()).filter(Boolean);
}
