// Measures what the sandbox and a clean checkout add to a verification. docs/benchmarks.md has the method.
import { execFileSync } from "node:child_process";
import { parseArgs } from "node:util";
import { timeNode } from "./lib/node.js";
import { ORCH, withScratchEnvironment, writeFiles } from "./lib/scratch-environment.js";
import {
  computeMedian,
  createRange,
  describeMachine,
  formatInteger,
  formatTable,
  parsePositiveInteger,
} from "./lib/statistics.js";

const { values } = parseArgs({ options: { tasks: { type: "string", default: "9" }, project: { type: "string" } } });
const TASK_COUNT = parsePositiveInteger("tasks", values.tasks);

/** A chain of shell tasks of a second each, so that verifications never overlap. */
const createChainFiles = () =>
  Object.fromEntries(
    createRange(TASK_COUNT).map((index) => [
      `taskplane-tasks/T-${index + 1}-step/PROMPT.md`,
      `# T-${index + 1}: Step\n\n**Agent:** shell\n\n## Dependencies\n\n- ${index > 0 ? `T-${index}` : "**None**"}\n\n` +
        `### Step 1: Write\n\n\`\`\`sh\nsleep 1; echo ${index} > bench-output.txt\n\`\`\`\n`,
    ]),
  );

/** Like a package manager, it installs nothing when node_modules is there. */
function createInstallingProject(dependencyFileCount) {
  const script = `const fs = require("node:fs");
for (let index = 0; index < ${dependencyFileCount}; index++) {
  if (index % 10 === 0) fs.mkdirSync("node_modules/" + index / 10, { recursive: true });
  fs.writeFileSync("node_modules/" + Math.floor(index / 10) + "/" + index + ".js", "");
}`;
  const sources = createRange(2000).map((index) => [`src/${index % 50}/${index}.js`, `export default ${index};\n`]);
  return {
    files: { ...Object.fromEntries(sources), "install.cjs": script },
    config: { setup: "test -d node_modules || node install.cjs" },
  };
}

/** The median milliseconds of a verification whose command does nothing, without the first, which installs. */
function measureVerify({ files = {}, config = {}, project }, sandbox) {
  return withScratchEnvironment(async (scratch) => {
    if (project) {
      execFileSync("git", ["clone", "-q", project, scratch.root]);
      // A real project needs the user's package managers and certificates.
      Object.assign(scratch.env, { ...process.env, HOME: scratch.home, TMPDIR: scratch.env.TMPDIR });
    }
    const settings = { verify: "true", lanes: 1, hooks: false, sandbox, ...config };
    writeFiles(scratch.root, { ...files, ...createChainFiles(), "orch.config.json": JSON.stringify(settings) });
    scratch.commit({});
    const { tasks } = JSON.parse((await timeNode(scratch, [ORCH, "run", "all", "--json"])).stdout);
    return computeMedian(tasks.slice(1).map(({ verify }) => verify.milliseconds));
  });
}

const subjects = values.project
  ? { [values.project]: { project: values.project } }
  : {
      "No dependencies, one file": {},
      "2,000 sources, 20,000 dependency files": createInstallingProject(20_000),
      "2,000 sources, 100,000 dependency files": createInstallingProject(100_000),
    };

console.log(`The median of ${TASK_COUNT - 1} verifications; ${describeMachine()}.\n`);
const rows = [["Project", "Sandboxed (ms)", "Unconfined (ms)", "Difference (ms)"]];
for (const [name, subject] of Object.entries(subjects)) {
  const sandboxedMs = await measureVerify(subject, "workspace-write");
  const unconfinedMs = await measureVerify(subject, "danger-full-access");
  rows.push([name, ...[sandboxedMs, unconfinedMs, sandboxedMs - unconfinedMs].map(formatInteger)]);
}
console.log(formatTable(rows));
