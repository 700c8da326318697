// Each workload is a graph of tasks, drawn from a seed, with the least time in which any orchestrator could finish it.
import { createRange, sum } from "../lib/statistics.js";

export const LANES = 4;

const roundToTenth = (value) => Math.round(value * 10) / 10;
const formatTaskId = (index) => `BN-${String(index + 1).padStart(3, "0")}`;

/** Returns a function that draws from [low, high). */
function createRandom(seed) {
  let state = Math.imul(seed, 0x9e3779b1) >>> 0;
  return (low, high) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return low + (state / 2 ** 32) * (high - low);
  };
}

const shuffleIndexes = (length, random) =>
  createRange(length)
    .map((index) => ({ index, key: random(0, 1) }))
    .sort((a, b) => a.key - b.key)
    .map(({ index }) => index);

const createIndependentTasks = (length, seconds, random) =>
  createRange(length).map((index) => ({
    id: formatTaskId(index),
    seconds: roundToTenth(seconds * random(0.8, 1.2)),
    dependencies: [],
  }));

const createTaskChain = (length, seconds, random) =>
  createIndependentTasks(length, seconds, random).map((task, index) => ({
    ...task,
    dependencies: index ? [formatTaskId(index - 1)] : [],
  }));

/**
 * Four chains of four tasks, each with one long task at a depth of its own, so that going wave by wave pays for all
 * four. Edges between chains come only from tasks that would have finished, so the bound can be reached.
 */
function createSkewedGraph(random) {
  const longTaskDepths = shuffleIndexes(LANES, random);
  const tasks = [];
  const ends = new Map();
  for (const depth of createRange(LANES)) {
    const previousLayer = tasks.slice(-LANES);
    for (const chainIndex of createRange(LANES)) {
      const seconds = roundToTenth(longTaskDepths[chainIndex] === depth ? random(14, 15) : random(1.5, 2.5));
      const parent = previousLayer[chainIndex];
      const start = ends.get(parent) ?? 0;
      const others = previousLayer.filter((task) => task !== parent && ends.get(task) <= start && random(0, 1) < 0.5);
      tasks.push({
        id: formatTaskId(tasks.length),
        seconds,
        dependencies: parent ? [parent, ...others].map(({ id }) => id) : [],
      });
      ends.set(tasks.at(-1), start + seconds);
    }
  }
  return tasks;
}

/** A review takes 40% of the task's time. A quarter of the tasks need one rework, which adds 50%. */
function createReviewedTasks(length, seconds, random) {
  const reworkIndexes = shuffleIndexes(length, random).slice(0, length / 4);
  return createIndependentTasks(length, seconds, random).map((task, index) => ({
    ...task,
    review: roundToTenth(task.seconds * 0.4),
    rework: reworkIndexes.includes(index) ? roundToTenth(task.seconds / 2) : 0,
  }));
}

/** `gated` workloads time Orchard's own gates, so a peer does not run them. */
const WORKLOAD_FACTORIES = {
  single: (random) => ({ tasks: createIndependentTasks(1, 2, random) }),
  wide: (random) => ({ tasks: createIndependentTasks(12, 3, random) }),
  chain: (random) => ({ tasks: createTaskChain(6, 2, random) }),
  skewed: (random) => ({ tasks: createSkewedGraph(random) }),
  bigrepo: (random) => ({ tasks: createIndependentTasks(8, 2, random), files: 20_000 }),
  verify: (random) => ({ tasks: createIndependentTasks(12, 3, random), verify: 3, gated: true }),
  reviews: (random) => ({ tasks: createReviewedTasks(8, 5, random), verify: 2, gated: true }),
};

export const WORKLOADS = Object.keys(WORKLOAD_FACTORIES);

/** The longer of the critical path and the work per lane. Verify, last reviews and rework count as work. */
function getLowerBound(tasks, verify) {
  const getCost = ({ seconds, review = 0, rework = 0 }) => seconds + verify + review + (rework && rework + review);
  const ends = new Map();
  for (const task of tasks)
    ends.set(task.id, Math.max(0, ...task.dependencies.map((id) => ends.get(id))) + getCost(task));
  return roundToTenth(Math.max(...ends.values(), sum(tasks.map(getCost)) / LANES));
}

/** All times are in seconds. */
export function createWorkload(name, seed) {
  if (!WORKLOADS.includes(name)) throw new Error(`There is no workload "${name}". Try: ${WORKLOADS.join(", ")}`);
  const { tasks, files = 20, verify = 0, gated = false } = WORKLOAD_FACTORIES[name](createRandom(seed));
  return { name, tasks, files, verify, gated, bound: getLowerBound(tasks, verify) };
}
