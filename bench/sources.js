// Times `orch list` on 2,000 tasks of each file source. Run `npm run build` first.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const ORCH = fileURLToPath(new URL("../bin/orch.js", import.meta.url));
const TASKS = 2000;
const RUNS = 9;
const TARGET_MS = 300;

const numbers = Array.from({ length: TASKS }, (_, index) => index + 1);
const createProse = (n, sentences) =>
  Array.from({ length: sentences }, (_, i) => `Handle case ${i} of feature ${n}, and keep the old behaviour.`).join(
    " ",
  );
const listDependencies = (n) => (n > 10 ? [n - 10, n - 3] : []);
const formatCriteria = (n) => [1, 2, 3, 4].map((i) => `- [ ] Case ${i} of feature ${n} has a test\n`).join("");

const BACKLOGS = {
  taskmaster() {
    const createTask = (id, n, sentences) => ({
      id,
      title: `Feature ${n}, part ${id}`,
      description: createProse(n, 2),
      details: createProse(n, sentences),
      status: "pending",
    });
    const tasks = numbers.map((n) => ({
      ...createTask(n, n, 10),
      testStrategy: createProse(n, 2),
      priority: "medium",
      dependencies: listDependencies(n),
      subtasks: [1, 2, 3].map((id) => ({ ...createTask(id, n, 4), dependencies: id > 1 ? [id - 1] : [] })),
    }));
    return [[".taskmaster/tasks/tasks.json", JSON.stringify({ master: { tasks } }, null, 2)]];
  },
  docs: () =>
    numbers.map((n) => {
      const [phase, sprint] = [Math.floor(n / 200), Math.floor(n / 20) % 10];
      const id = `${phase}.${sprint}.${n % 20}`;
      return [
        `docs/planning/phase-${phase}/sprint-${sprint}/task-${id}-feature.md`,
        `# Task ${id}: Feature ${n}\n\n## Goal\n\n${createProse(n, 4)}\n\n## Context\n\n${createProse(n, 12)}\n\n## Acceptance Criteria\n\n${formatCriteria(n)}`,
      ];
    }),
  harness() {
    const formatTask = (n) => {
      const fields = {
        ID: n,
        Title: `Feature ${n}`,
        Status: "`pending`",
        Dependencies: `\`[${listDependencies(n)}]\``,
      };
      const rows = Object.entries(fields).map(([name, value]) => `| **${name}** | ${value} |\n`);
      return `### Task ${n}\n\n| Field | Value |\n|---|---|\n${rows.join("")}\n**Description:** ${createProse(n, 4)}\n\n**Details:**\n${createProse(n, 12)}\n\n**Acceptance criteria:**\n${formatCriteria(n)}`;
    };
    return [
      ["ai-docs/todos/task-master.md", `# Task Master\n\n## Tasks\n\n${numbers.map(formatTask).join("\n---\n\n")}`],
    ];
  },
};

function timeList(cwd) {
  const start = performance.now();
  const output = execFileSync(process.execPath, [ORCH, "list", "--json"], { cwd, maxBuffer: 1e9 });
  const elapsed = performance.now() - start;
  const { tasks, problems } = JSON.parse(output);
  if (tasks.length !== TASKS || problems.length > 0) throw new Error(`${tasks.length} tasks: ${problems[0]?.message}`);
  return Math.round(elapsed);
}

function measureSource(files) {
  const root = mkdtempSync(join(tmpdir(), "orch-bench-"));
  try {
    execFileSync("git", ["init", "-q"], { cwd: root });
    for (const [path, text] of files) {
      mkdirSync(dirname(join(root, path)), { recursive: true });
      writeFileSync(join(root, path), text);
    }
    execFileSync("git", ["add", "-A"], { cwd: root });
    const cold = timeList(root);
    const warm = Array.from({ length: RUNS }, () => timeList(root)).sort((a, b) => a - b)[RUNS >> 1];
    const megabytes = files.reduce((sum, [, text]) => sum + text.length, 0) / 1e6;
    return { MB: +megabytes.toFixed(1), "cold ms": cold, "warm ms": warm, [`under ${TARGET_MS} ms`]: warm < TARGET_MS };
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

console.log(`orch list on ${TASKS} tasks; warm is the median of ${RUNS} runs`);
console.table(Object.fromEntries(Object.entries(BACKLOGS).map(([name, files]) => [name, measureSource(files())])));
