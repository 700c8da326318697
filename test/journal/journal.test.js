import fs from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Journal } from "../../src/journal/append.ts";
import { acquireLock, getLiveOwner } from "../../src/journal/owner.ts";
import { readBatch } from "../../src/journal/read.ts";
import { markInterrupted, reduceJournal } from "../../src/journal/reducer.ts";
import { JournalReplayer } from "../../src/journal/replay.ts";
import { getTaskUsage, isActive, listTasks } from "../../src/journal/state.ts";
import { getJournalPath } from "../../src/journal/store.ts";
import { createEnvironmentMask } from "../../src/support/secrets.ts";
import { createTestEnvironment } from "../support/environment.js";

const IDS = ["A-1", "__proto__", "7"];
const START_EVENTS = [
  {
    type: "batch.started",
    version: 1,
    id: "b",
    branch: "orch/b",
    workingBranch: "main",
    checkout: "/r",
    backlog: "folders",
    base: "0",
    lanes: 2,
    verify: null,
  },
  {
    type: "tasks.added",
    tasks: IDS.map((id) => ({ id, title: id, dir: id, size: "S", dependsOn: [], after: [], estimate: 1 })),
  },
];
const text = fc.string({ unit: "binary", maxLength: 20 });
const createTaskEvent = (type, fields = {}) =>
  fc.record({ type: fc.constant(type), id: fc.constantFrom(...IDS), ...fields });
const events = fc.array(
  fc.oneof(
    createTaskEvent("task.started", { lane: fc.integer({ min: 1, max: 3 }) }),
    createTaskEvent("task.phase", { phase: fc.constantFrom("work", "review", "verify") }),
    createTaskEvent("task.spent", {
      role: fc.constantFrom("worker", "reviewer"),
      spend: fc.record({ input: fc.nat(99), cached: fc.nat(99), output: fc.nat(99), cost: fc.nat(9) }),
    }),
    createTaskEvent("task.stopped", { state: fc.constantFrom("waiting", "failed"), reason: text }),
    createTaskEvent("task.retried", { fresh: fc.boolean() }),
    createTaskEvent("task.message", { text }),
    createTaskEvent("task.landed", { commit: fc.constant("c"), verify: fc.constant("passed") }),
    fc.record({ type: fc.constant("batch.paused"), cause: fc.constant("user"), reason: text }),
  ),
  { maxLength: 40 },
);
const assertProperty = (property) => fc.assert(property, { seed: 3, numRuns: 60 });
const unmasked = (value) => value;
const parseEntries = (bytes) =>
  bytes
    .toString()
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));

function writeJournal(store, list) {
  const journal = Journal.create(store, "b", unmasked, START_EVENTS);
  const initialSize = fs.statSync(getJournalPath(store, "b")).size;
  for (const event of list) journal.append(event);
  journal.close();
  return { journal, initialSize, bytes: fs.readFileSync(getJournalPath(store, "b")) };
}

test("the writer's state equals the state that a reader reduces", async () => {
  const { dir } = createTestEnvironment();
  await assertProperty(
    fc.property(events, (list) => {
      const { journal } = writeJournal(dir, list);
      expect(new JournalReplayer(getJournalPath(dir, "b")).advance()).toEqual(journal.batch);
    }),
  );
});

test("a journal truncated at any byte opens with its complete lines, and accepts new entries", async () => {
  const { dir } = createTestEnvironment();
  await assertProperty(
    fc.property(events, fc.nat(), (list, cut) => {
      const { bytes, initialSize } = writeJournal(dir, list);
      const truncated = bytes.subarray(0, initialSize + (cut % (bytes.length - initialSize + 1)));
      fs.writeFileSync(getJournalPath(dir, "b"), truncated);
      const journal = new Journal(dir, "b", unmasked);
      expect(journal.batch).toEqual(reduceJournal(parseEntries(truncated)));
      const last = journal.append({ type: "notice", text: "on" });
      journal.close();
      expect(parseEntries(fs.readFileSync(getJournalPath(dir, "b")))).toEqual([...parseEntries(truncated), last]);
    }),
  );
});

test("a batch's cost is the sum of its tasks' costs, and without a process no task is active", async () => {
  await assertProperty(
    fc.property(events, (list) => {
      const batch = reduceJournal([...START_EVENTS, ...list].map((event, at) => ({ ...event, at })));
      expect(batch.spend.cost).toBe(listTasks(batch).reduce((sum, task) => sum + getTaskUsage(task).cost, 0));
      const before = JSON.stringify(batch);
      const interrupted = markInterrupted(batch);
      expect([interrupted.state === "running", listTasks(interrupted).some(isActive), JSON.stringify(batch)]).toEqual([
        false,
        false,
        before,
      ]);
    }),
  );
});

test("the error for a corrupt line has its line number", () => {
  const { dir } = createTestEnvironment();
  writeJournal(dir, []);
  fs.appendFileSync(getJournalPath(dir, "b"), "garbage\n");
  expect(() => readBatch(dir)).toThrow(/journal\.jsonl:3 {2}This line of the journal is damaged/);
});

test("secrets are masked in free text, but not in IDs", () => {
  const journal = Journal.create(
    createTestEnvironment().dir,
    "b",
    createEnvironmentMask({ DB_PASSWORD: "__proto__" }),
    START_EVENTS,
  );
  expect(journal.append({ type: "task.message", id: "__proto__", text: "use __proto__" })).toMatchObject({
    id: "__proto__",
    text: "use [secret]",
  });
});

test("the lock has one holder at a time", () => {
  const { dir } = createTestEnvironment();
  const lock = acquireLock(dir);
  expect([acquireLock(dir), getLiveOwner(dir).process.pid]).toEqual([undefined, process.pid]);
  lock.release();
  expect(getLiveOwner(dir)).toBeUndefined();
  expect(acquireLock(dir)).toMatchObject({ crashed: undefined });
});
