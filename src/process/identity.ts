import { processTable, UNKNOWN_START } from "./table.js";

/** One process, distinguished from any later one with the same ID. Stored on disk. */
export interface ProcessIdentity {
  pid: number;
  /** `<boot ID>@<Row.started>`. */
  started: string;
  /** Only where the start time could not be read: a time, on the clock of `Row.started`, at which the process existed. */
  observedAt?: number;
}

/** "unknown" means that the ID is in use, by a process whose start time cannot be read. */
export type IdentityMatch = "same" | "different" | "unknown";

export function getProcessIdentity(pid: number): ProcessIdentity | undefined {
  const row = Number.isInteger(pid) && pid > 0 ? processTable.getProcess(pid) : undefined;
  return row && createIdentity(pid, row.started);
}

export function createIdentity(pid: number, startTime: number): ProcessIdentity {
  const identity = { pid, started: `${processTable.getBootId()}@${startTime}` };
  return startTime === UNKNOWN_START ? { ...identity, observedAt: processTable.getCurrentTime() } : identity;
}

export function parseStart({ started }: ProcessIdentity): { bootId: string; startTime: number } {
  const [bootId = "", startTime] = started.split("@");
  return { bootId, startTime: Number(startTime) };
}

/** Compares a `stored` identity with the `current` holder of its process ID. */
export function compareIdentities(stored: ProcessIdentity, current: ProcessIdentity): IdentityMatch {
  const [storedStart, currentStart] = [parseStart(stored), parseStart(current)];
  if (storedStart.bootId && currentStart.bootId && storedStart.bootId !== currentStart.bootId) return "different";
  if (currentStart.startTime === UNKNOWN_START) return "unknown";
  if (storedStart.startTime !== UNKNOWN_START)
    return storedStart.startTime === currentStart.startTime ? "same" : "different";
  if (stored.observedAt === undefined) return "unknown";
  return currentStart.startTime <= stored.observedAt ? "same" : "different";
}

/** True unless the process is known to have ended, so that a lock is never taken from a live owner. */
export function isAlive(identity: ProcessIdentity): boolean {
  const current = getProcessIdentity(identity.pid);
  return current !== undefined && compareIdentities(identity, current) !== "different";
}
