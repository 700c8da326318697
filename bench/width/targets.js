// The measurements that have a target of their own. Short commands are run several times, and the median counts.

import { timeBatch, timeNode } from "../lib/node.js";
import { ORCH, withScratchEnvironment } from "../lib/scratch-environment.js";
import { computeMedian, createRange, formatInteger, formatTable } from "../lib/statistics.js";
import { createBacklog } from "./inputs.js";

const [RUNS, SEQUENTIAL_TASK_COUNT] = [9, 40];

async function measureMedian(scratch, args) {
  await timeNode(scratch, args);
  const runs = [];
  for (const _run of createRange(RUNS)) runs.push(await timeNode(scratch, args));
  return computeMedian(runs.map(({ ms }) => ms));
}

/** On one lane, so that nothing overlaps. The worker's few shell commands are included. */
async function timeSequentialBatch(length, scratch) {
  scratch.commit(createBacklog(length));
  return (await timeBatch(scratch, ["run", "all", "--lanes", "1"])).ms;
}

/** A task's time is what each further one adds to a batch of one. */
const measureBatchTargets = () =>
  withScratchEnvironment(async (scratch) => {
    const [one, many] = [
      await withScratchEnvironment((other) => timeSequentialBatch(1, other)),
      await timeSequentialBatch(SEQUENTIAL_TASK_COUNT, scratch),
    ];
    return [
      ["Node, doing nothing", await measureMedian(scratch, ["-e", "0"]), "none"],
      ["`orch --help`", await measureMedian(scratch, [ORCH, "--help"]), 150],
      [`\`orch status\`, ${SEQUENTIAL_TASK_COUNT} tasks`, await measureMedian(scratch, [ORCH, "status"]), 150],
      ["`orch run`, one task whose agent takes no time", one, "none"],
      [`Each further task, of ${SEQUENTIAL_TASK_COUNT} on one lane`, (many - one) / (SEQUENTIAL_TASK_COUNT - 1), 150],
    ];
  });

const measureBacklogTargets = () =>
  withScratchEnvironment(async (scratch) => {
    scratch.commit(createBacklog(2000));
    return [
      ["Warm `orch list`, 2,000 tasks", await measureMedian(scratch, [ORCH, "list"]), 300],
      ["Warm `orch plan`, 2,000 tasks", await measureMedian(scratch, [ORCH, "plan"]), 300],
    ];
  });

export async function measureTargets() {
  const rows = [...(await measureBatchTargets()), ...(await measureBacklogTargets())];
  return formatTable([
    ["What", "Time (ms)", "Target (ms)"],
    ...rows.map(([name, ms, target]) => [name, formatInteger(ms), target]),
  ]);
}
