import { setTimeout as sleep } from "node:timers/promises";
import { getAwakeTime } from "../support/awake-clock.js";
import { SIGTERM_GRACE_MS, sendSignal, terminateProcessGroup } from "./signal.js";
import { type ProcessInfo, processTable, UNKNOWN_START } from "./table.js";
import { partitionProcesses } from "./wrapper.js";

/** A process in uninterruptible sleep, or one that changed its user to root, survives SIGKILL. */
const TERMINATION_TIMEOUT_MS = SIGTERM_GRACE_MS + 5000;
/** The maximum wait for the environment of a process in exec to become readable. */
const EXEC_TIMEOUT_MS = 200;

/**
 * A process and its descendants. No single criterion finds them all: agents run tools in separate process groups,
 * daemons are reparented, and `env -i` drops the marker. So a process is a member if it meets any criterion.
 */
export class ProcessTree {
  readonly #marker: string;
  readonly #minStartTime: number;
  readonly #wrapperCount: number;
  #groupId: number | undefined;
  /** Start times by PID, so that a process remains a member after it stops meeting every criterion. */
  #memberStartTimes = new Map<number, number>();
  #hasPendingExec = false;
  #isTableReadable = true;

  /**
   * `marker` names an environment variable. `leader` is a child of this process that leads its own group.
   * `wrapperCount` is the number of wrapper processes above the command, starting at `leader`.
   */
  constructor(marker: string, leader?: number, wrapperCount = 0) {
    const row = leader === undefined ? undefined : processTable.getProcess(leader);
    this.#marker = `\0${marker}=`;
    this.#wrapperCount = wrapperCount;
    this.#groupId = leader;
    this.#minStartTime = leader === undefined ? 0 : ((row ?? processTable.getProcess(process.pid))?.started ?? 0);
    if (row) this.#memberStartTimes.set(row.pid, row.started);
  }

  /** The processes of a command that another process started. `groupId` must have been validated against `rows`. */
  static restore(marker: string, groupId: number | undefined, wrapperCount: number, rows: ProcessInfo[]): ProcessTree {
    const tree = new ProcessTree(marker, undefined, wrapperCount);
    tree.#groupId = groupId;
    tree.#memberStartTimes = new Map(rows.filter((row) => row.group === groupId).map((row) => [row.pid, row.started]));
    return tree;
  }

  /** False if the last scan could not list processes: on Windows, or where `ps` is denied. */
  get isTableReadable(): boolean {
    return this.#isTableReadable;
  }

  /** Lists the members. `olderPids` collects processes that predate the leader, which the next scan can skip. */
  listMembers(olderPids = new Set<number>()): ProcessInfo[] {
    const allRows = processTable.listProcesses(olderPids);
    // A readable table lists at least this process.
    this.#isTableReadable = allRows.length > 0;
    if (!this.#isTableReadable) return [];
    for (const row of allRows) if (row.started < this.#minStartTime && row.pid !== process.pid) olderPids.add(row.pid);
    const rows = allRows.filter((row) => row.started >= this.#minStartTime && row.pid !== process.pid);
    const isKnown = (row: ProcessInfo): boolean =>
      [row.started, UNKNOWN_START].some((start) => start === this.#memberStartTimes.get(row.pid));
    // If the leader's PID has been reused, the group with that ID is unrelated.
    if (rows.some((row) => row.pid === this.#groupId && !isKnown(row))) this.#groupId = undefined;
    const environments = processTable.environments(rows.map((row) => row.pid));
    const isMarked = (row: ProcessInfo): boolean => environments.get(row.pid)?.includes(this.#marker) ?? false;
    const members = new Set(rows.filter((row) => isKnown(row) || row.group === this.#groupId || isMarked(row)));
    for (const member of members) for (const row of rows) if (row.parent === member.pid) members.add(row);
    // In the middle of exec a process has no environment. Kernel threads, in group 0, never have one.
    this.#hasPendingExec = rows.some((row) => row.running && row.group !== 0 && environments.get(row.pid) === "");
    this.#memberStartTimes = new Map([...members].map((row) => [row.pid, row.started]));
    return [...members];
  }

  /** The command and its descendants, without the wrapper's processes. */
  listCommandProcesses(): ProcessInfo[] {
    return partitionProcesses(this.listMembers(), this.#groupId, this.#wrapperCount).commandRows;
  }

  /**
   * Terminates the members, and resolves to the number of processes signalled, excluding the wrapper's.
   * `spareCommand` leaves the command and the wrapper's processes running.
   */
  async terminate({ spareCommand = false }: { spareCommand?: boolean } = {}): Promise<number> {
    const [signalledPids, olderPids] = [new Set<number>(), new Set<number>()];
    const startTime = getAwakeTime();
    // A daemon that forks and exits during one scan is in neither list, so it takes two empty scans.
    for (
      let emptyScans = 0, elapsedMs = 0;
      elapsedMs < TERMINATION_TIMEOUT_MS;
      elapsedMs = getAwakeTime() - startTime
    ) {
      const members = this.listMembers(olderPids);
      if (!this.#isTableReadable) return signalledPids.size + (spareCommand ? 0 : await this.#terminateGroup());
      const { wrapperRows, commandRows, commandPid } = partitionProcesses(members, this.#groupId, this.#wrapperCount);
      const targets = commandRows.filter(({ pid }) => !spareCommand || pid !== commandPid);
      // A live wrapper may not have forked the command yet, or not have reported its exit status.
      const awaitsWrapper = !spareCommand && wrapperRows.some(({ pid }) => pid === this.#groupId);
      // In a PID namespace every process descends from init, so an unreadable environment hides none.
      const awaitsExec = this.#hasPendingExec && this.#wrapperCount < 2 && elapsedMs < EXEC_TIMEOUT_MS;
      emptyScans = targets.length > 0 || awaitsWrapper || awaitsExec ? 0 : emptyScans + 1;
      // The wrapper gets no SIGTERM: it would exit before the command's handler, and lose the exit status.
      if (!spareCommand && (emptyScans === 2 || elapsedMs >= SIGTERM_GRACE_MS)) {
        for (const { pid } of wrapperRows) sendSignal(pid, "SIGKILL");
      }
      if (emptyScans === 2) break;
      for (const { pid } of targets) {
        if (elapsedMs >= SIGTERM_GRACE_MS) sendSignal(pid, "SIGKILL");
        else if (!signalledPids.has(pid)) sendSignal(pid, "SIGTERM");
        signalledPids.add(pid);
      }
      if (emptyScans === 0) await sleep(Math.min(5 + elapsedMs / 4, 100));
    }
    return signalledPids.size;
  }

  /** Resolves to 1 if the group had members, since they cannot be counted without the process table. */
  async #terminateGroup(): Promise<number> {
    if (this.#groupId === undefined || process.platform === "win32") return 0;
    return (await terminateProcessGroup(this.#groupId)) ? 1 : 0;
  }
}

/** Terminates every other process that has `variable` in its environment, and its descendants. */
export const terminateMarkedProcesses = (variable: string): Promise<number> => new ProcessTree(variable).terminate();
