// Times features through the CLI, pi, the dashboard's server and the library, on small and large inputs.
// Usage: node bench/width.js [--only targets,tasks,...]   docs/benchmarks.md has the method.
import { parseArgs } from "node:util";
import { withScratchEnvironment } from "./lib/scratch-environment.js";
import { describeMachine, formatInteger, formatRatio, formatTable } from "./lib/statistics.js";
import { createFrontends } from "./width/frontends.js";
import { SCENARIOS } from "./width/scenarios.js";
import { measureTargets } from "./width/targets.js";

const PARTS = ["targets", ...Object.keys(SCENARIOS)];
const HEADING = ["Input", "Frontend", "Feature", "Time (ms)", "Peak (MB)", "Time growth", "Memory growth"];

/** A row for each feature, with its figures at each size. */
async function measureScenario({ unit, sizes, run }) {
  const features = new Map();
  const record = (frontend, name, { ms, mb }) => {
    const key = `${frontend} ${name}`;
    features.set(key, [...(features.get(key) ?? []), { frontend, name, ms, mb }]);
  };
  for (const size of sizes)
    await withScratchEnvironment((scratch) => run(size, scratch, createFrontends(scratch, record)));
  return [...features.values()].map((samples, index) => [
    index === 0 ? `${sizes.map(formatInteger).join(" / ")} ${unit}` : "",
    samples[0].frontend,
    `\`${samples[0].name}\``,
    ...["ms", "mb"].map((key) => samples.map((sample) => formatInteger(sample[key])).join(" / ")),
    ...["ms", "mb"].map((key) => formatRatio(samples.at(-1)[key] / samples.at(-2)[key], 1)),
  ]);
}

const only = parseArgs({ options: { only: { type: "string", default: PARTS.join() } } }).values.only.split(",");
const unknown = only.find((name) => !PARTS.includes(name));
if (unknown !== undefined) {
  console.error(`There is no part "${unknown}". Try: ${PARTS.join(", ")}`);
  process.exit(2);
}

console.log(`${describeMachine()}. Growth is from the last size but one to the last, which is ten times as large.`);
if (only.includes("targets")) console.log(`\n${await measureTargets()}`);
const rows = [];
for (const name of only.filter((part) => part in SCENARIOS)) {
  const start = performance.now();
  try {
    rows.push(...(await measureScenario(SCENARIOS[name])));
    console.error(`${name}: ${formatInteger((performance.now() - start) / 1000)} s`);
  } catch (error) {
    console.log(`FAILED ${name}: ${error.message}`);
    process.exitCode = 1;
  }
}
if (rows.length > 0) console.log(`\n${formatTable([HEADING, ...rows])}`);
