import fs from "node:fs";
import { dirname, join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { removeOldDailyFiles, writeDailyFile } from "../../src/daily/files.js";
import { addNote, readNotes } from "../../src/daily/notes.js";
import { refreshDailyFile } from "../../src/daily/refresh.js";
import { getJournalPath } from "../../src/journal/store.js";
import { createTask } from "../../src/tasks/render.js";
import { createTestEnvironment } from "../support/environment.js";
import {
  createJournal,
  createLandedEvent,
  createStartEvents,
  createStoppedEvent,
  createTaskSummary,
} from "../support/journal.js";

afterEach(() => vi.unstubAllEnvs());

/** A local time in November 2026. */
const getTimestamp = (date, hour, minute = 0) => new Date(2026, 10, date, hour, minute).getTime();
const buildTestTask = (id, fields) => createTask({ id, title: `Do ${id}`, ...fields });
const createBacklog = (...tasks) => ({ tasks, problems: [] });
const formatRows = ({ rows }) => rows.map(({ id, status, carried }) => `${id} ${status}${carried ? ", carried" : ""}`);
const readFile = (file) => fs.readFileSync(file, "utf8");

function writeJournal(store, ids, start, entries) {
  const journal = createJournal(
    ids.map((id) => createTaskSummary(id)),
    entries,
    { at: start },
  );
  const file = getJournalPath(store, journal[0].id);
  fs.mkdirSync(dirname(file), { recursive: true });
  fs.writeFileSync(file, journal.map((entry) => `${JSON.stringify(entry)}\n`).join(""));
}

test("the file shows tasks in batches, and the day's log with its times", () => {
  const { dir } = createTestEnvironment();
  addNote(dir, { type: "log", subject: "probe", text: "Staging | <b>down</b>\n# again" }, getTimestamp(2, 9, 40));
  const cache = buildTestTask("cache", { size: "L", dependencies: [{ id: "probe" }] });
  const text = readFile(
    refreshDailyFile(dir, createBacklog(cache, buildTestTask("probe", { size: "S" })), getTimestamp(2, 10)).file,
  );
  expect(text).toContain(
    "| probe | Do probe | 2.0 | - | ⏳ Pending | 1 |\n| cache | Do cache | 6.0 | probe | ⏳ Pending | 2 |",
  );
  expect(text).toContain("| 09:40:00 | probe | Staging \\| \\<b>down\\</b> # again |");
});

test.each(["Asia/Kathmandu", "America/Los_Angeles"])("in %s, unfinished tasks carry over at local midnight", (zone) => {
  vi.stubEnv("TZ", zone);
  const { dir } = createTestEnvironment();
  const tasks = [buildTestTask("a", { state: "done" }), buildTestTask("b")];
  addNote(dir, { type: "status", id: "a", status: "completed" }, getTimestamp(1, 0, 5));
  addNote(dir, { type: "status", id: "b", status: "running" }, getTimestamp(1, 23, 30));
  // In Los Angeles, this day has 25 hours.
  const evening = refreshDailyFile(dir, createBacklog(...tasks), getTimestamp(1, 23, 59));
  expect([evening.day, formatRows(evening)]).toEqual(["2026-11-01", ["a completed", "b running"]]);
  const morning = refreshDailyFile(dir, createBacklog(...tasks, buildTestTask("c")), getTimestamp(2, 0));
  expect([morning.day, formatRows(morning)]).toEqual(["2026-11-02", ["b pending, carried", "c pending"]]);
  expect(readFile(evening.file)).toMatch(/Archived.*\| a .*Completed.*\| b .*Running/s);
  expect(readFile(evening.file)).not.toContain("Do c");
});

test("a batch that runs past midnight shows in both days as it stood", () => {
  const { dir } = createTestEnvironment();
  const first = refreshDailyFile(
    dir,
    createBacklog(buildTestTask("a"), buildTestTask("b"), buildTestTask("c")),
    getTimestamp(2, 22),
  );
  writeJournal(dir, ["a", "b", "c"], getTimestamp(2, 23), [
    createStartEvents("a", getTimestamp(2, 23)),
    createStartEvents("b", getTimestamp(2, 23), 2),
    createLandedEvent("a", getTimestamp(2, 23, 30)),
    createLandedEvent("b", getTimestamp(3, 1)),
    createStoppedEvent("c", getTimestamp(3, 2), "failed", "Verify failed"),
    { type: "batch.ended", state: "finished", at: getTimestamp(3, 2) },
  ]);
  const done = { state: "done" };
  const second = refreshDailyFile(
    dir,
    createBacklog(buildTestTask("a", done), buildTestTask("b", done), buildTestTask("c")),
    getTimestamp(3, 8),
  );
  expect(formatRows(second)).toEqual(["b completed, carried", "c failed, carried"]);
  expect(second.log.map(({ event }) => event)).toEqual(["Task Completed", "Task Failed", "Batch Finished"]);
  expect(readFile(first.file)).toMatch(/\| a .*Completed.*\n\| b .*Running.*\n\| c .*Pending/);
  expect(readFile(first.file)).toContain("| 23:30:00 | Task Completed | a: 1111111 |");
});

test("a manually edited file is kept as a backup", () => {
  const { dir } = createTestEnvironment();
  const { file } = refreshDailyFile(dir, createBacklog(buildTestTask("a")), getTimestamp(2, 9));
  expect(refreshDailyFile(dir, createBacklog(buildTestTask("a")), getTimestamp(2, 10)).backupFiles).toEqual([]);
  fs.appendFileSync(file, "My own remark\n");
  expect(
    refreshDailyFile(dir, createBacklog(buildTestTask("a")), getTimestamp(2, 11)).backupFiles.map(readFile),
  ).toEqual([expect.stringContaining("My own remark")]);
});

test("a truncated note does not corrupt other notes", () => {
  const { dir } = createTestEnvironment();
  addNote(dir, { type: "log", subject: "before" });
  fs.appendFileSync(join(dir, "daily/notes.jsonl"), '\n{"at":1,"ty');
  addNote(dir, { type: "log", subject: "after" });
  expect(readNotes(dir).map(({ subject }) => subject)).toEqual(["before", "after"]);
});

test("the clean-up removes only generated files that are over 30 days old", () => {
  const { home: dir } = createTestEnvironment();
  const [old, edited] = ["2026-10-02", "2026-09-01", "2026-10-03"].map(
    (day) => writeDailyFile(dir, day, "A day\n").file,
  );
  fs.appendFileSync(edited, "My own remark\n");
  fs.copyFileSync(old, join(dir, "orchard-2026-09-02.md"));
  fs.writeFileSync(join(dir, "notes-2026-09-03.md"), "Mine\n");
  fs.symlinkSync(old, join(dir, "orchard-2026-09-04.md"));
  fs.mkdirSync(join(dir, "orchard-2026-09-05.md"));
  expect(removeOldDailyFiles(dir, 30, getTimestamp(2, 12))).toEqual([old]);
  expect(fs.readdirSync(dir)).toHaveLength(6);
});
