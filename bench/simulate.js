// Simulates the dispatcher's ready queue on a virtual clock, with known sizes and unknown durations. No task runs.
// Usage: node bench/simulate.js [area directory]...   Without a directory, it generates graphs.
import { basename, dirname, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const LANES = 4;
const RUNS = 200;
/** Of the log of a duration: one task in twenty takes over 2.7 times what its size suggests. */
const LOG_SIGMA = 0.6;
const TARGET = 1.05;

const MODULES = "plan/estimate plan/graph plan/simulate plan/waves support/text tasks/folders tasks/render".split(" ");
const root = fileURLToPath(new URL("..", import.meta.url));
const outfile = resolve(root, "dist/bench/simulate.js");
await build({
  stdin: { contents: MODULES.map((name) => `export * from "./src/${name}.ts";`).join(""), resolveDir: root },
  outfile,
  bundle: true,
  format: "esm",
  platform: "node",
  packages: "external",
});
const {
  formatColumns,
  findCriticalPath,
  estimateDuration,
  createFolderSource,
  createTask,
  buildOrderGraph,
  simulateDuration,
  computeWaves,
} = await import(new URL("../dist/bench/simulate.js", import.meta.url));

function createRandom(seed) {
  let state = seed;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}
const random = createRandom(20_261_102);
const drawDurationFactor = () =>
  Math.exp(LOG_SIGMA * Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random()));
const pickRandom = (items) => items[Math.floor(random() * items.length)];
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

/** `dependencies(i)` returns the numbers of the tasks that task `i` depends on. */
const generateTasks = (length, dependencies) =>
  Array.from({ length }, (_, i) =>
    createTask({
      id: `T-${i}`,
      title: "",
      size: pickRandom("SMMML"),
      dependencies: dependencies(i).flatMap((n) => (n >= 0 ? { id: `T-${n}`, soft: false } : [])),
    }),
  );

const generateBacklogs = () => [
  ["independent", generateTasks(60, () => [])],
  ["chains", generateTasks(60, (i) => (i % 6 ? [i - 1] : []))],
  ["layers", generateTasks(96, (i) => [0, 1].map(() => i - (i % 8) - 1 - pickRandom([0, 1, 2, 3, 4, 5, 6, 7])))],
  ["sparse", generateTasks(200, (i) => (random() < 0.6 ? [i - 1 - Math.floor(random() * 12)] : []))],
];

async function readBacklog(directory) {
  const path = resolve(directory);
  const { tasks } = await createFolderSource({
    root: dirname(path),
    areas: [{ name: "", path: basename(path) }],
  }).workload();
  if (tasks.length === 0) throw new Error(`${directory} holds no task folders.`);
  return [`${basename(dirname(path))}/${basename(path)}`, tasks];
}

/** The summed times of all runs: the lower bound, the ready queue's, and with a barrier after each wave. */
function measureBacklog(tasks) {
  const order = buildOrderGraph(tasks);
  const waves = computeWaves(order).map((wave) => tasks.filter(({ id }) => wave.includes(id)));
  const total = { tasks: tasks.length, bound: 0, frontier: 0, waves: 0 };
  for (let run = 0; run < RUNS; run++) {
    const durations = new Map(tasks.map((task) => [task.id, estimateDuration(task) * drawDurationFactor()]));
    const actual = ({ id }) => durations.get(id);
    const path = findCriticalPath(order, actual).map((id) => durations.get(id));
    total.bound += Math.max(sum(path), sum([...durations.values()]) / LANES);
    total.frontier += simulateDuration(tasks, LANES, estimateDuration, actual);
    total.waves += sum(waves.map((wave) => simulateDuration(wave, LANES, estimateDuration, actual)));
  }
  return total;
}

const directories = process.argv.slice(2);
const backlogs = directories.length > 0 ? await Promise.all(directories.map(readBacklog)) : generateBacklogs();
const results = backlogs.map(([name, tasks]) => ({ name, ...measureBacklog(tasks) }));
const all = Object.fromEntries(
  ["tasks", "bound", "frontier", "waves"].map((key) => [key, sum(results.map((row) => row[key]))]),
);
const formatRow = ({ name, tasks, bound, frontier, waves }) => [
  name,
  String(tasks),
  ...[frontier, waves].map((time) => `${(time / bound).toFixed(3)}x`),
];
console.log(
  `Time as a multiple of the lower bound, on ${LANES} lanes, over ${RUNS} runs. The target is ${TARGET}x in total.`,
);
console.log(
  formatColumns([
    ["backlog", "tasks", "Orchard", "wave by wave"],
    ...results.map(formatRow),
    formatRow({ name: "total", ...all }),
  ]),
);
