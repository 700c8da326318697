// Lanes on other machines, with sleeping agents: a real Temporal server, worker processes and a git remote, all on this
// machine. Needs a build, and `temporal` on PATH.
import fs from "node:fs";
import { join } from "node:path";
import { startTemporalServer, startWorker, TEMPORAL } from "../test/support/temporal.js";
import { CLAIM_COMMAND, createConfigFile, createShellAgent, createTaskFiles } from "./lib/files.js";
import { timeNode } from "./lib/node.js";
import { NODE, ORCH, withScratchEnvironment } from "./lib/scratch-environment.js";
import { createRange, describeMachine, formatRatio, formatTable } from "./lib/statistics.js";

if (!TEMPORAL) {
  console.log("Not run: this needs Temporal's CLI, temporal, on PATH. See docs/machines.md.");
  process.exit(0);
}

/** Runs independent tasks whose agents do `work`. With no `workers`, the lanes are local. */
const measureBatch = ({ workers = 0, lanes, tasks, work }) =>
  withScratchEnvironment(async (scratch) => {
    const agent = createShellAgent(`${work}\nmkdir -p out; echo done > "out/$ORCH_TASK_ID.txt"\n${CLAIM_COMMAND}`);
    scratch.commit(
      Object.assign(
        createConfigFile({ agent }),
        ...createRange(tasks).map((n) => createTaskFiles({ id: `T-${n + 1}` })),
      ),
    );
    const options = workers > 0 ? ["--temporal", await startWorkers(scratch, workers, lanes)] : ["--lanes", `${lanes}`];
    const { ms, stdout } = await timeNode(scratch, [ORCH, "run", "all", "--json", ...options]);
    return { wall: ms / 1000, ...readJournal(scratch, JSON.parse(stdout).id) };
  });

/** Returns the server's address. */
async function startWorkers(scratch, workers, lanes) {
  const origin = `file://${join(scratch.dir, "origin.git")}`;
  scratch.git("clone", "-q", "--bare", ".", "../origin.git");
  scratch.git("remote", "add", "origin", origin);
  const { address } = await startTemporalServer(scratch);
  const cluster = { ...scratch, orch: [NODE, ORCH], origin, address };
  await Promise.all(createRange(workers).map((n) => startWorker(cluster, `w${n}`, "--lanes", `${lanes}`)));
  return address;
}

/** The seconds from the first task's start to the last landing, and the most lanes in use at once. */
function readJournal(scratch, batch) {
  const journal = fs.readFileSync(join(scratch.root, ".git/orch/batches", batch, "journal.jsonl"), "utf8");
  const entries = JSON.parse(`[${journal.trim().replaceAll("\n", ",")}]`);
  const [starts, ends] = ["task.started", "task.landed"].map((eventType) =>
    entries.filter(({ type }) => type === eventType),
  );
  const countBusyLanes = ({ at }) =>
    starts.filter((single) => single.at <= at).length - ends.filter((single) => single.at <= at).length;
  return {
    busy: (ends.at(-1).at - starts[0].at) / 1000,
    peak: Math.max(...starts.map(countBusyLanes)),
    starts: starts.length,
  };
}

console.log(`${describeMachine()}, shared by the server, the git remote, the batch and the workers\n`);
const sleeping = { lanes: 1, tasks: 8, work: "sleep 10" };
const single = await measureBatch({ ...sleeping, workers: 1 });
const fourWorkers = await measureBatch({ ...sleeping, workers: 4 });
const instant = { lanes: 1, tasks: 10, work: ":" };
const local = await measureBatch(instant);
const remote = await measureBatch({ ...instant, workers: 1 });
// No agent ends before all 64 have begun.
const work = `: > "$BENCH_SCRATCH_DIR/began-$ORCH_TASK_ID"; until set -- "$BENCH_SCRATCH_DIR"/began-*; [ $# -ge 64 ]; do sleep 1; done`;
const wide = await measureBatch({ workers: 4, lanes: 16, tasks: 64, work });

const formatSeconds = (seconds) => `${seconds.toFixed(2)} s`;
const formatRatioRow = (label, key) => [
  label,
  formatSeconds(single[key]),
  formatSeconds(fourWorkers[key]),
  formatRatio(single[key] / fourWorkers[key]),
];
const formatPerTask = (seconds) => formatSeconds(seconds / instant.tasks);
const formatOverheadRow = (label, key) => [
  label,
  formatPerTask(local[key]),
  formatPerTask(remote[key]),
  `+${formatPerTask(remote[key] - local[key])}`,
];
console.log(
  formatTable([
    ["What", "First", "Second", "Result"],
    formatRatioRow("8 tasks of 10 s, 1 worker against 4: first start to last landing", "busy"),
    formatRatioRow("the same, whole command", "wall"),
    formatOverheadRow("each of 10 instant tasks, local against remote: first start to last landing", "busy"),
    formatOverheadRow("the same, whole command", "wall"),
    ["64 tasks on 4 workers of 16 lanes", `${wide.starts} starts`, formatSeconds(wide.wall), `${wide.peak} lanes held`],
  ]),
);
