import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { isPidInUse } from "./signal.js";

/** `Row.started` of a process that exists, but whose details cannot be read. */
export const UNKNOWN_START = 0;

/** A live process. Zombies are excluded. */
export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** On the system's own clock, so it is comparable only with other rows. */
  started: number;
  /** Milliseconds of CPU time so far. */
  cpu: number;
  /** Running or runnable, not sleeping. */
  running: boolean;
}

/** Read access to the OS process table. */
export interface ProcessTable {
  /** The boot ID, on systems where `started` is relative to boot. Otherwise "". */
  getBootId(): string;
  /** The current time plus `offsetMs`, on the clock of `Row.started`. */
  getCurrentTime(offsetMs?: number): number;
  getProcess(pid: number): ProcessInfo | undefined;
  /** All live processes. `skippedPids` may be omitted. Empty if listing is denied. */
  listProcesses(skippedPids?: ReadonlySet<number>): ProcessInfo[];
  /** The environment of each process, with a NUL before every variable. Missing where it cannot be read. */
  environments(pids: number[]): Map<number, string>;
}

/** Undefined if the process has exited, or belongs to another user. */
function readProc(path: string): string | undefined {
  try {
    return readFileSync(`/proc/${path}`, "utf8");
  } catch {
    return undefined;
  }
}

const MS_PER_TICK = 10;

/** The row of a process for which the table has no entry, if the kernel reports that `pid` is in use. */
function probeProcess(pid: number): ProcessInfo | undefined {
  return isPidInUse(pid) ? { pid, parent: 0, group: 0, started: UNKNOWN_START, cpu: 0, running: false } : undefined;
}

/** Undefined for a zombie. */
function parseProcStat(pid: number, stat: string): ProcessInfo | undefined {
  // The name before the last ")" may hold spaces and brackets. The numbers are those of proc_pid_stat(5).
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ", 20);
  const getField = (number: number): number => Number(fields[number - 3]);
  if (fields[0] === "Z" || fields[0] === "X") return undefined;
  const cpu = (getField(14) + getField(15)) * MS_PER_TICK;
  const running = fields[0] === "R" || fields[0] === "D";
  return { pid, parent: getField(4), group: getField(5), started: getField(22), cpu, running };
}

const linuxTable: ProcessTable = {
  getBootId: () => readProc("sys/kernel/random/boot_id")?.trim() ?? "",
  getCurrentTime: (offsetMs = 0) =>
    Math.round((Number.parseFloat(readProc("uptime") ?? "0") * 1000 + offsetMs) / MS_PER_TICK),
  getProcess(pid) {
    const stat = readProc(`${pid}/stat`);
    return stat ? parseProcStat(pid, stat) : probeProcess(pid);
  },
  listProcesses: (skippedPids) =>
    readdirSync("/proc")
      .map(Number)
      .flatMap((pid) => {
        const stat = pid > 0 && !skippedPids?.has(pid) && readProc(`${pid}/stat`);
        return (stat && parseProcStat(pid, stat)) || [];
      }),
  environments: (pids) =>
    new Map(
      pids.flatMap((pid) => {
        const text = readProc(`${pid}/environ`);
        return text === undefined ? [] : [[pid, text && `\0${text}`]];
      }),
    ),
};

function runPs(psPath: string, ...args: string[]): string[] {
  try {
    const env = { LC_ALL: "C", TZ: "UTC" };
    return execFileSync(psPath, args, { env, encoding: "utf8", stdio: "pipe", maxBuffer: 2 ** 28 })
      .split("\n")
      .filter(Boolean);
  } catch {
    // ps exits 1 when it finds none of the processes. On macOS it is setuid, so a sandbox refuses to run it.
    return [];
  }
}

const PS_COLUMNS = "pid=,ppid=,pgid=,stat=,time=,lstart=";

function parsePsRows(lines: string[]): ProcessInfo[] {
  return lines.flatMap((line) => {
    const [pid, parent, group, state, time = "", ...start] = line.trim().split(/\s+/);
    if (!state || state.startsWith("Z")) return [];
    return {
      pid: Number(pid),
      parent: Number(parent),
      group: Number(group),
      started: Date.parse(`${start.join(" ")} UTC`),
      cpu: 1000 * time.split(/[-:]/).reduce((seconds, part) => seconds * 60 + Number(part), 0),
      running: state.startsWith("R"),
    };
  });
}

const getWallTime = (offsetMs = 0): number => Date.now() + offsetMs;

/** The table of macOS and the BSDs, read through the `ps` executable at `psPath`. */
export function createBsdTable(psPath: string): ProcessTable {
  return {
    getBootId: () => "",
    getCurrentTime: getWallTime,
    getProcess(pid) {
      const lines = runPs(psPath, "-p", String(pid), "-o", PS_COLUMNS);
      return lines.length > 0 ? parsePsRows(lines)[0] : probeProcess(pid);
    },
    listProcesses: () => parsePsRows(runPs(psPath, "-A", "-o", PS_COLUMNS)),
    // macOS omits the environment of Apple's own executables, such as /bin/sh.
    environments(pids) {
      const withEnvironment = process.platform === "darwin" ? "-Eww" : "eww";
      const lines = pids.length > 0 ? runPs(psPath, withEnvironment, "-o", "pid=,command=", "-p", pids.join(",")) : [];
      return new Map(lines.map((line) => [Number.parseInt(line, 10), line.replaceAll(" ", "\0")]));
    },
  };
}

export const bsdTable: ProcessTable = createBsdTable("/bin/ps");

/** Windows has no cheap table: this only reports whether a PID is in use. */
const windowsTable: ProcessTable = {
  getBootId: () => "",
  getCurrentTime: getWallTime,
  getProcess: probeProcess,
  listProcesses: () => [],
  environments: () => new Map(),
};

export const processTable: ProcessTable =
  process.platform === "linux" ? linuxTable : process.platform === "win32" ? windowsTable : bsdTable;
