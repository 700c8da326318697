// Times whole batches through the real pi, against the bound and against a peer. docs/benchmarks.md has the method.
import { writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { computeMedian, createRange, describeMachine, parsePositiveInteger } from "./lib/statistics.js";
import { renderChart } from "./orchestrators/chart.js";
import { formatBoundTable, formatPeerTable } from "./orchestrators/report.js";
import { createPeers, ORCHARD } from "./orchestrators/subjects.js";
import { runTrial } from "./orchestrators/trial.js";
import { createWorkload, LANES, WORKLOADS } from "./orchestrators/workloads.js";

const USAGE = `npm run bench -- [--workload ${WORKLOADS}] [--seed 1] [--runs 3]
                 [--peer DIRECTORY] [--peer-runs 1] [--chart FILE.svg] [--timeout 300]`;

async function main() {
  const args = readArguments();
  if (args.help) return console.log(USAGE);
  const [seed, runs, peerRuns, timeout] = ["seed", "runs", "peer-runs", "timeout"].map((key) =>
    parsePositiveInteger(key, args[key]),
  );
  const workloads = args.workload.split(",").map((name) => createWorkload(name, seed));
  const peers = args.peer ? createPeers(args.peer) : [];
  console.log(`Seed ${seed}, ${LANES} lanes, a scripted model, the median of ${runs}; ${describeMachine()}.`);

  const results = [];
  for (const workload of workloads) {
    const entries = [{ subject: ORCHARD, runs }, ...peers.map((subject) => ({ subject, runs: peerRuns }))];
    const [ours, ...peerResults] = await runTrials(workload, workload.gated ? entries.slice(0, 1) : entries, timeout);
    if (ours) results.push({ workload, ours, peers: peerResults.filter(Boolean).sort((a, b) => a.wall - b.wall) });
  }

  console.log(`\n${formatBoundTable(results)}`);
  const compared = results.filter((result) => result.peers.length > 0);
  if (compared.length > 0)
    console.log(`\nThe peer is ${peers[0].name}, run ${peerRuns}x.\n\n${formatPeerTable(compared)}`);
  if (args.chart && results.length > 0) writeFileSync(args.chart, renderChart(results));
}

function readArguments() {
  const defaults = { workload: WORKLOADS.join(), seed: "1", runs: "3", "peer-runs": "1", timeout: "300" };
  const names = [...Object.keys(defaults), "peer", "chart"];
  const options = Object.fromEntries(names.map((name) => [name, { type: "string" }]));
  return { ...defaults, ...parseArgs({ options: { ...options, help: { type: "boolean" } } }).values };
}

/** Subjects alternate, so that background load affects them equally. A failed run is reported and excluded. */
async function runTrials(workload, entries, timeout) {
  const samples = entries.map(() => []);
  for (const round of createRange(Math.max(...entries.map(({ runs }) => runs)))) {
    for (const [index, { subject, runs }] of entries.entries()) {
      if (round >= runs) continue;
      const title = [workload.name, subject.name, subject.setting].filter(Boolean).join(", ");
      try {
        samples[index].push(await runTrial(subject, workload, timeout));
        console.error(`${title}: ${samples[index].at(-1).wall.toFixed(1)} s`);
      } catch (error) {
        console.log(`FAILED ${title}: ${error.message}`);
        process.exitCode = 1;
      }
    }
  }
  return samples.map((list, index) => list[0] && { ...entries[index].subject, ...getMedians(list) });
}

const getMedians = (list) =>
  Object.fromEntries(Object.keys(list[0]).map((key) => [key, computeMedian(list.map((sample) => sample[key]))]));

await main().catch((error) => {
  console.error(error.message);
  process.exitCode = 2;
});
