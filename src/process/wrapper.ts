import { constants } from "node:os";
import type { ProcessInfo } from "./table.js";

/** Rewrites a command line so that the command runs under another program, such as a sandbox. */
export interface CommandWrapper {
  wrap(
    argv: readonly string[],
    cwd: string,
    env: NodeJS.ProcessEnv,
  ): { argv: string[]; cwd: string; env: NodeJS.ProcessEnv };
  /** Processes that the wrapper itself keeps above the command. A second one must be the init of a PID namespace. */
  processCount: number;
  /** Reads the first stderr line of a process that failed; returns why the wrapper did not start the command, if it did not. */
  parseStartError(line: string): { isMissing: boolean; message: string } | undefined;
}

export interface WrappedProcesses {
  wrapperRows: ProcessInfo[];
  /** The command and its descendants. */
  commandRows: ProcessInfo[];
  /** Undefined before the wrapper has forked the command, and after the leader has exited. */
  commandPid?: number;
}

/** Splits the process tree `rows` into the top `wrapperCount` levels, which start at `leaderPid`, and the rest. */
export function partitionProcesses(
  rows: ProcessInfo[],
  leaderPid: number | undefined,
  wrapperCount: number,
): WrappedProcesses {
  if (wrapperCount === 0) return { wrapperRows: [], commandRows: rows, commandPid: leaderPid };
  const pids = new Set(rows.map((row) => row.pid));
  const leader = rows.find((row) => row.pid === leaderPid);
  const wrappers = new Set<ProcessInfo>();
  // The leader exits with the command. Its child is then reparented, and becomes the root of the tree.
  let level = leader ? [leader] : rows.filter((row) => !pids.has(row.parent));
  for (let depth = leader ? 0 : 1; depth < wrapperCount; depth++) {
    for (const row of level) wrappers.add(row);
    level = rows.filter((row) => level.some((parent) => parent.pid === row.parent));
  }
  // A namespace's init also adopts orphans, all of which started after the command.
  const [command] = level.toSorted((left, right) => left.started - right.started || left.pid - right.pid);
  return {
    wrapperRows: [...wrappers],
    commandRows: rows.filter((row) => !wrappers.has(row)),
    commandPid: leader && command?.pid,
  };
}

/** The name of signal N if `exitCode` is 128+N, which is how a wrapper process reports that a signal ended its child. */
export function decodeExitSignal(exitCode: number): string | undefined {
  return Object.entries(constants.signals).find(([, signalNumber]) => signalNumber === exitCode - 128)?.[0];
}
