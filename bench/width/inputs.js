// Generated backlogs, journals and plans, of any size.

import { CLAIM_COMMAND, createConfigFile, createShellAgent, createTaskFiles, getTaskDirectory } from "../lib/files.js";
import { createRange } from "../lib/statistics.js";

const BREADTH = 50;
const PROSE = "Handle the case, keep the old behaviour, and add a test for `it`. ".repeat(10);

const formatTaskId = (index) => `T-${index + 1}`;
/** The first tasks need nothing. Each later one needs a near task and a far one. */
const listDependencyIndexes = (index) =>
  index < BREADTH ? [] : [index - BREADTH, (index * 7919) % (index - BREADTH + 1)];
const createGraph = (length) =>
  createRange(length).map((n) => ({
    id: formatTaskId(n),
    dependencies: [...new Set(listDependencyIndexes(n))].map(formatTaskId),
  }));

export const WRITE_AND_CLAIM = `mkdir -p out; echo done > "out/$ORCH_TASK_ID.txt"; ${CLAIM_COMMAND}`;

/** Task folders, and a config whose worker runs `work`. */
export const createBacklog = (length, work = WRITE_AND_CLAIM, config = {}) =>
  Object.assign(
    createConfigFile({ agent: createShellAgent(work), ...config }),
    ...createGraph(length).map((task) => createTaskFiles({ ...task, steps: 3, mission: PROSE })),
  );

export function createTaskMasterFiles(length) {
  const tasks = createRange(length).map((n) => ({
    ...{ id: n + 1, title: `Feature ${n}`, description: "Build it.", details: PROSE, status: "pending" },
    dependencies: [...new Set(listDependencyIndexes(n))].map((dependency) => dependency + 1),
  }));
  return { ".taskmaster/tasks/tasks.json": JSON.stringify({ master: { tasks } }, null, 2) };
}

/** Plan documents with a requirement each, and a planner that answers with a task for each. */
export function createPlanFiles(length) {
  const tasks = createGraph(length).map(({ id, dependencies }, n) => ({
    ...{ key: id, title: `Build part ${n}`, description: PROSE, priority: "medium", complexity: 3, size: "S" },
    ...{ steps: ["Build it"], criteria: ["It works"], dependsOn: dependencies, covers: [`FR-${n + 1}`] },
  }));
  const requirements = createRange(length).map((n) => ({ id: `FR-${n + 1}`, text: `Part ${n} works` }));
  return {
    ...createConfigFile({ agent: createShellAgent("cat answer.json") }),
    ...Object.fromEntries(requirements.map(({ id, text }, n) => [`plan/${n}.md`, `# Part ${n}\n\n- ${id}: ${text}\n`])),
    "answer.json": JSON.stringify({ title: "Parts", requirements, tasks }),
  };
}

/** The journal of a finished batch on eight lanes, with 25 entries a task. */
export function createJournal(length, { root, git }) {
  const id = "20260101T000000";
  const metadata = { version: 1, id, branch: `orch/${id}`, workingBranch: "main", backlog: "folders", checkout: root };
  const base = git("rev-parse", "HEAD").trim();
  const tasks = createGraph(length).map(({ id, dependencies }) => ({
    ...{ id, title: `Work of ${id}`, dir: getTaskDirectory(id) },
    ...{ size: "M", dependsOn: dependencies, after: [], estimate: 600_000 },
  }));
  const createTaskEvents = (task, n) =>
    [
      { type: "task.started", lane: (n % 8) + 1 },
      ...createRange(10).flatMap((ticked) => [
        { type: "task.progress", steps: [{ name: "Build", ticked, boxes: 9 }] },
        { type: "task.spent", role: "worker", spend: { input: 900, cached: 9000, output: 300, cost: 0.01 } },
      ]),
      ...["work", "review", "verify"].map((phase) => ({ type: "task.phase", phase })),
      { type: "task.landed", commit: base, verify: "passed" },
    ].map((event, step) => ({ ...event, id: task.id, at: (n * 25 + step) * 3000 }));
  const entries = [
    { type: "batch.started", at: 0, ...metadata, base, lanes: 8, verify: "true" },
    { type: "tasks.added", at: 0, tasks },
    ...tasks.flatMap(createTaskEvents),
    { type: "batch.ended", at: length * 75_000, state: "finished" },
  ];
  return { [`.git/orch/batches/${id}/journal.jsonl`]: entries.map((entry) => `${JSON.stringify(entry)}\n`).join("") };
}
