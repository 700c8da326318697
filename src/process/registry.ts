import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { listDirectory, readText } from "../support/files.js";
import { compareIdentities, createIdentity, type ProcessIdentity, parseStart } from "./identity.js";
import { ProcessTree } from "./process-tree.js";
import { isPidInUse } from "./signal.js";
import { type ProcessInfo, processTable, UNKNOWN_START } from "./table.js";

/** One started command, stored as `<marker>.json` until it and its descendants have ended. */
interface GroupRecord {
  /** Its process ID is the group's ID. */
  leader: ProcessIdentity;
  marker: string;
  wrapperCount: number;
  /** On the clock of `Row.started`. A group with a member that started by then is the leader's, not a later one. */
  validUntil: number;
}

const RENEWAL_INTERVAL_MS = 2000;
/** Covers the interval between the last renewal and a crash. No system cycles through its process IDs this fast. */
const VALIDITY_MS = 2 * RENEWAL_INTERVAL_MS;

let registryDirectory: string | undefined;

/** Records in `directory` every command that this process starts from now on. */
export function setProcessRegistry(directory: string): void {
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  registryDirectory = directory;
}

/** Records the group that `leaderPid` leads, if a registry is set. Returns the function that deletes the record. */
export function registerProcessGroup(leaderPid: number, marker: string, wrapperCount: number): () => void {
  const directory = registryDirectory;
  if (directory === undefined || process.platform === "win32") return () => {};
  const path = join(directory, `${marker}.json`);
  // A leader that has already exited has no row, but its group may have members.
  const leader = createIdentity(leaderPid, processTable.getProcess(leaderPid)?.started ?? UNKNOWN_START);
  const writeRecord = (): void =>
    ignoreFileError(() => {
      const record: GroupRecord = {
        leader,
        marker,
        wrapperCount,
        validUntil: processTable.getCurrentTime(VALIDITY_MS),
      };
      writeFileSync(`${path}.tmp`, JSON.stringify(record));
      renameSync(`${path}.tmp`, path);
    });
  writeRecord();
  const renewal = setInterval(writeRecord, RENEWAL_INTERVAL_MS).unref();
  return (): void => {
    clearInterval(renewal);
    ignoreFileError(() => rmSync(path, { force: true }));
  };
}

/** A full or read-only disk must not fail the command, which its environment marker still identifies. */
function ignoreFileError(action: () => void): void {
  try {
    action();
  } catch {}
}

/**
 * Terminates the commands recorded in `directory`, with their descendants, and resolves to the number of processes.
 * Call it with the store's lock held, before this process starts a command of its own.
 */
export async function terminateRegisteredProcesses(directory: string): Promise<number> {
  const paths = listDirectory(directory).map((name) => join(directory, name));
  const rows = paths.length > 0 ? processTable.listProcesses() : [];
  const processCounts = await Promise.all(
    paths.map(async (path): Promise<number> => {
      const record = readRecord(path);
      // Without a process table the group cannot be distinguished from a later one, so the record stays.
      if (record && rows.length === 0 && isPidInUse(-record.leader.pid)) return 0;
      const processCount = record && rows.length > 0 ? await terminateRecordedGroup(record, rows) : 0;
      rmSync(path, { force: true });
      return processCount;
    }),
  );
  return processCounts.reduce((sum, processCount) => sum + processCount, 0);
}

/** Undefined for a temporary file, or a record that a power failure truncated. */
function readRecord(path: string): GroupRecord | undefined {
  try {
    const record: GroupRecord = JSON.parse(readText(path) ?? "");
    return path.endsWith(".json") && record.leader.pid > 1 ? record : undefined;
  } catch {
    return undefined;
  }
}

async function terminateRecordedGroup(record: GroupRecord, rows: ProcessInfo[]): Promise<number> {
  const bootId = processTable.getBootId();
  if (parseStart(record.leader).bootId !== bootId) return 0;
  const groupId = isRecordedGroup(record, rows, bootId) ? record.leader.pid : undefined;
  return ProcessTree.restore(record.marker, groupId, record.wrapperCount, rows).terminate();
}

/** Whether the group in `rows` with the recorded ID is the recorded group, and not one that reuses the ID. */
function isRecordedGroup({ leader, validUntil }: GroupRecord, rows: ProcessInfo[], bootId: string): boolean {
  const holder = rows.find((row) => row.pid === leader.pid);
  if (holder) return compareIdentities(leader, { pid: holder.pid, started: `${bootId}@${holder.started}` }) === "same";
  // An ID is not reused while its group has a member.
  const { startTime } = parseStart(leader);
  return rows.some((row) => row.group === leader.pid && row.started >= startTime && row.started <= validUntil);
}
