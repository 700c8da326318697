import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { acquireLock, getLiveOwner } from "../../src/journal/owner.ts";
import { getProcessIdentity, isAlive } from "../../src/process/identity.ts";
import { registerProcessGroup, setProcessRegistry, terminateRegisteredProcesses } from "../../src/process/registry.ts";
import { spawnManagedProcess } from "../../src/process/start.ts";
import { bsdTable, createBsdTable, processTable } from "../../src/process/table.ts";
import { createTestEnvironment, waitUntil } from "../support/environment.js";
import { requireSandbox } from "../support/programs.js";

vi.mock("../../src/process/table.ts", async (importOriginal) => {
  const original = await importOriginal();
  return { ...original, processTable: { ...original.processTable } };
});

const NATIVE_TABLE = { ...processTable };
/** As on macOS, which omits the environment of Apple's executables. */
const BSD_TABLE = { ...bsdTable, environments: () => new Map() };
/** Executing a file without the execute permission fails with EACCES. */
const DENIED_TABLE = createBsdTable(import.meta.filename);

const selectTable = (selectedTable) => Object.assign(processTable, selectedTable);

function createFixture(selectedTable) {
  selectTable(selectedTable);
  const environment = createTestEnvironment();
  const registryDirectory = join(environment.dir, "processes");
  setProcessRegistry(registryDirectory);
  const listRecords = () => fs.readdirSync(registryDirectory).map((name) => join(registryDirectory, name));
  return {
    ...environment,
    listRecords,
    terminateOrphans: () => terminateRegisteredProcesses(registryDirectory),
    /** Leaves the record that a crashed owner would. `script` prints a line when it is ready. */
    async startOrphan(script, { env = {}, wrapperCount = 0 } = {}) {
      const child = spawn("sh", ["-c", script], { env: { ...environment.env, ...env }, detached: true });
      const unregister = registerProcessGroup(child.pid, `UNUSED_MARKER_${process.pid}`, wrapperCount);
      const [path] = listRecords();
      const record = JSON.parse(fs.readFileSync(path, "utf8"));
      unregister();
      const updateRecord = (fields) => fs.writeFileSync(path, JSON.stringify({ ...record, ...fields }));
      updateRecord({});
      await once(child.stdout, "data");
      const exitLeader = () => Promise.all([once(child, "exit"), child.stdin.end()]);
      return { pid: child.pid, record, updateRecord, exitLeader };
    },
  };
}

describe.each([
  ["the native table", NATIVE_TABLE],
  ["ps, with no environments", BSD_TABLE],
])("with %s", (_, selectedTable) => {
  test("a command is recorded until it has ended", async () => {
    const { dir, env, listRecords } = createFixture(selectedTable);
    const program = spawnManagedProcess({ command: ["cat"], cwd: dir, env });
    const { leader } = JSON.parse(fs.readFileSync(listRecords()[0], "utf8"));
    expect(leader).toEqual(getProcessIdentity(program.listProcesses()[0].pid));
    program.stdin.end();
    await program.exit;
    expect(listRecords()).toEqual([]);
  });

  test("an orphaned leader is terminated with its group and descendants", async () => {
    const fixture = createFixture(selectedTable);
    await fixture.startOrphan("(sleep 600 &); setsid sleep 600 & echo ready; read line");
    expect(await fixture.terminateOrphans()).toBe(3);
    expect([fixture.processes(), fixture.listRecords()]).toEqual([[], []]);
  });

  test("a group whose leader has exited is terminated", async () => {
    const fixture = createFixture(selectedTable);
    await (await fixture.startOrphan("sleep 600 & echo ready; read line")).exitLeader();
    expect(await fixture.terminateOrphans()).toBe(1);
    expect(fixture.processes()).toEqual([]);
  });

  test("a process that reuses the leader's ID is not signalled", async () => {
    const fixture = createFixture(selectedTable);
    const { pid, updateRecord } = await fixture.startOrphan("echo ready; read line");
    updateRecord({ leader: { pid, started: `${processTable.getBootId()}@1` } });
    expect(await fixture.terminateOrphans()).toBe(0);
    expect([fixture.processes(), fixture.listRecords()]).toEqual([[pid], []]);
  });

  test.each([
    ["expired before the group began", () => ({ validUntil: processTable.getCurrentTime(-60_000) })],
    ["is from another boot", (pid) => ({ leader: { pid, started: "another-boot@1" } })],
  ])("a leaderless group is not signalled if the record %s", async (_, createFields) => {
    const fixture = createFixture(selectedTable);
    const orphan = await fixture.startOrphan("sleep 600 & echo ready; read line");
    await orphan.exitLeader();
    orphan.updateRecord(createFields(orphan.pid));
    expect(await fixture.terminateOrphans()).toBe(0);
    expect(fixture.processes()).toHaveLength(1);
  });

  test("an identity in the released format is read", () => {
    selectTable(selectedTable);
    const { pid } = process;
    expect(isAlive({ pid, started: `${processTable.getBootId()}@${processTable.getProcess(pid).started}` })).toBe(true);
    expect(isAlive({ pid, started: `${processTable.getBootId()}@1` })).toBe(false);
  });
});

test("the marker finds a daemon that left the group, and a truncated record is deleted", async () => {
  const fixture = createFixture(NATIVE_TABLE);
  const marker = `DAEMON_MARKER_${process.pid}`;
  const orphan = await fixture.startOrphan("setsid sh -c 'echo ready; exec sleep 600' & read line", {
    env: { [marker]: "1" },
  });
  await orphan.exitLeader();
  orphan.updateRecord({ marker });
  fs.writeFileSync(join(fixture.dir, "processes", "truncated.json"), "");
  expect(await fixture.terminateOrphans()).toBe(1);
  expect([fixture.processes(), fixture.listRecords()]).toEqual([[], []]);
});

test.runIf(process.platform === "linux")("an orphaned sandbox is terminated", async () => {
  requireSandbox();
  const fixture = createFixture(NATIVE_TABLE);
  const script = "exec bwrap --ro-bind / / --dev /dev --unshare-pid -- sh -c 'echo ready; exec sleep 600'";
  await fixture.startOrphan(script, { wrapperCount: 2 });
  expect(await fixture.terminateOrphans()).toBe(1);
  await waitUntil(() => fixture.processes().length === 0);
});

describe("where ps is denied", () => {
  test.each([
    ["owner", DENIED_TABLE, BSD_TABLE],
    ["reader", BSD_TABLE, DENIED_TABLE],
    ["owner and the reader", DENIED_TABLE, DENIED_TABLE],
  ])("to the %s, a live owner keeps its lock", (_, ownerTable, readerTable) => {
    const { dir } = createFixture(ownerTable);
    expect(acquireLock(dir)).toBeDefined();
    selectTable(readerTable);
    expect(getLiveOwner(dir).process.pid).toBe(process.pid);
    expect(acquireLock(dir)).toBeUndefined();
  });

  test("an exited process is dead, and another user's is alive", async () => {
    const { env } = createFixture(DENIED_TABLE);
    const child = spawn("cat", { env });
    const identity = getProcessIdentity(child.pid);
    await Promise.all([once(child, "exit"), child.stdin.end()]);
    expect(isAlive(identity)).toBe(false);
    const spy = vi.spyOn(process, "kill").mockImplementationOnce(() => {
      throw Object.assign(new Error("kill EPERM"), { code: "EPERM" });
    });
    expect(isAlive(identity)).toBe(true);
    spy.mockRestore();
  });

  test("a reader that can run ps detects a reused ID", () => {
    selectTable(DENIED_TABLE);
    const identity = getProcessIdentity(process.pid);
    selectTable(BSD_TABLE);
    expect(isAlive({ ...identity, observedAt: performance.timeOrigin - 60_000 })).toBe(false);
  });

  test("an owner file with no identity counts as a crash", () => {
    const { dir } = createFixture(DENIED_TABLE);
    fs.mkdirSync(join(dir, "owners"));
    fs.writeFileSync(join(dir, "owners", "1"), '{"batch":"one"}');
    expect(getLiveOwner(dir)).toBeUndefined();
    expect(acquireLock(dir).crashed).toEqual({ batch: "one" });
  });

  test.each([
    ["SIGTERM", ""],
    ["SIGKILL", "trap '' TERM;"],
  ])("stop sends %s to the command's group", async (signal, prefix) => {
    const { dir, env, processes } = createFixture(DENIED_TABLE);
    const program = spawnManagedProcess({ command: `${prefix} sleep 600 & touch ready; wait`, cwd: dir, env });
    await waitUntil(() => fs.existsSync(join(dir, "ready")));
    expect(await program.isolate()).toBe(false);
    program.stop();
    expect(await program.exit).toEqual({ signal });
    await waitUntil(() => processes().length === 0);
  });

  test("an orphan is not signalled until an owner can read its start time", async () => {
    const fixture = createFixture(DENIED_TABLE);
    const { pid } = await fixture.startOrphan("echo ready; read line");
    expect(await fixture.terminateOrphans()).toBe(0);
    expect(fixture.processes()).toEqual([pid]);
    selectTable(BSD_TABLE);
    expect(await fixture.terminateOrphans()).toBe(1);
  });
});
