import { reduceJournal } from "../../src/journal/reducer.ts";

export const MINUTE_MS = 60_000;

export const createTaskSummary = (id, fields = {}) => ({
  id,
  title: `Task ${id}`,
  dir: `tasks/${id}`,
  size: "M",
  dependsOn: [],
  after: [],
  estimate: 10 * MINUTE_MS,
  ...fields,
});

/** A journal that starts at time 0 with `tasks`, followed by `entries`. */
export const createJournal = (tasks, entries = [], facts = {}) => [
  {
    type: "batch.started",
    at: 0,
    version: 1,
    id: "20260101T000000",
    branch: "orch/20260101T000000",
    workingBranch: "main",
    backlog: "folders",
    checkout: "/repo",
    base: "0".repeat(40),
    lanes: 2,
    verify: "npm test",
    ...facts,
  },
  { type: "tasks.added", at: facts.at ?? 0, tasks },
  ...entries.flat(),
];

export const createBatchState = (tasks, entries, facts) => reduceJournal(createJournal(tasks, entries, facts));

export const createStartEvents = (id, at, lane = 1) => [
  { type: "task.started", id, at, lane },
  { type: "task.phase", id, at, phase: "work" },
];

export const createProgressEvent = (id, at, done, boxes) => ({
  type: "task.progress",
  id,
  at,
  steps: [{ name: "Build it", ticked: done, boxes }],
});

export const createLandedEvent = (id, at) => ({
  type: "task.landed",
  id,
  at,
  commit: "1".repeat(40),
  verify: "passed",
});

export const createStoppedEvent = (id, at, state, reason, gate) => ({
  type: "task.stopped",
  id,
  at,
  state,
  reason,
  gate,
});

export const createEndedEvent = (at) => ({ type: "batch.ended", at, state: "finished" });

export const toJsonLines = (values) => values.map((value) => `${JSON.stringify(value)}\n`).join("");

/** Writes the journal of an inactive batch into `repo`, and returns its directory, relative to the repository. */
export function recordBatch(repo, tasks, entries, facts = {}) {
  const journal = createJournal(tasks, entries, {
    base: repo.git("rev-parse", "HEAD"),
    backlog: "folders",
    checkout: repo.root,
    ...facts,
  });
  const directory = `.git/orch/batches/${journal[0].id}`;
  repo.write({ [`${directory}/journal.jsonl`]: toJsonLines(journal) });
  return directory;
}
