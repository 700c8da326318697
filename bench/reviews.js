// What inline reviews cost: a five-step task at level 2, whose reviewer takes 40% of a step and approves, against none.
import { parseArgs } from "node:util";
import { CLAIM_COMMAND, createConfigFile, createShellAgent, createTaskFiles } from "./lib/files.js";
import { timeBatch } from "./lib/node.js";
import { withScratchEnvironment } from "./lib/scratch-environment.js";
import {
  computeMedian,
  createRange,
  describeMachine,
  formatRatio,
  formatTable,
  parsePositiveInteger,
} from "./lib/statistics.js";

const [STEPS, STEP_SECONDS, REVIEW_RATIO, TARGET] = [5, 2, 0.4, 1.2];

const worker = createShellAgent(`mkdir -p out
for step in $(seq ${STEPS}); do
  sleep ${STEP_SECONDS}
  echo "step $step" >> out/T-1.txt
  sed -i '0,/- \\[ \\]/s//- [x]/' "$ORCH_TASK_DIR/STATUS.md"
done
${CLAIM_COMMAND}`);
const reviewer = createShellAgent(`sleep ${STEP_SECONDS * REVIEW_RATIO}; echo "Verdict: APPROVE"`);

const runAtLevel = (level) =>
  withScratchEnvironment(async (scratch) => {
    const config = createConfigFile({ agent: worker, roles: { reviewer: { agent: reviewer } } });
    scratch.commit({ ...config, ...createTaskFiles({ id: "T-1", level, steps: STEPS }) });
    const { ms, stdout } = await timeBatch(scratch, ["run", "all", "--json"]);
    return { seconds: ms / 1000, reviews: JSON.parse(stdout).tasks[0].reviews.length };
  });

const runs = parsePositiveInteger(
  "runs",
  parseArgs({ options: { runs: { type: "string", default: "3" } } }).values.runs,
);
console.log(
  `${STEPS} steps of ${STEP_SECONDS} s, the median of ${runs}; ${describeMachine()}. The target is ${TARGET}x.\n`,
);
const pairs = [];
for (const _run of createRange(runs)) pairs.push({ 0: await runAtLevel(0), 2: await runAtLevel(2) });
const getMedian = (level, key) => computeMedian(pairs.map((pair) => pair[level][key]));
const formatRow = (level) => [
  level,
  getMedian(level, "reviews"),
  getMedian(level, "seconds").toFixed(1),
  formatRatio(getMedian(level, "seconds") / getMedian(0, "seconds")),
];
console.log(formatTable([["Review level", "Reviews", "Wall (s)", "Against no review"], formatRow(0), formatRow(2)]));
