import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { Writable } from "node:stream";
import { setTimeout as sleep, setImmediate as waitForImmediate } from "node:timers/promises";
import { execa } from "execa";
import { readLines } from "./lines.js";
import { ProcessTree } from "./process-tree.js";
import { registerProcessGroup } from "./registry.js";
import type { ProcessInfo } from "./table.js";
import { type CommandWrapper, decodeExitSignal } from "./wrapper.js";

export type { CommandWrapper };

export interface SpawnOptions {
  /** A shell command, or an argv. */
  command: string | readonly string[];
  cwd: string;
  /** The whole environment. */
  env: NodeJS.ProcessEnv;
  /** Receives chunks of complete lines, each ending in a newline. If it throws, the program is terminated. */
  onOutput?(text: string, stream: "stdout" | "stderr"): void;
  /** Called on any output, even a progress dot that ends no line. */
  onActivity?(): void;
  /** In characters. The rest of a longer line is dropped. */
  maxLineLength?: number;
  /** Runs the command under another program, such as a sandbox. */
  wrapper?: CommandWrapper;
}

export interface ExitStatus {
  /** Absent if a signal terminated the program, or it failed to start. */
  exitCode?: number;
  signal?: string;
  /** The program was not found, or may not be run. */
  missing?: boolean;
  /** Why the wrapper did not start the command, for any cause other than `missing`. */
  startError?: string;
}

export interface ManagedProcess {
  stdin: Writable;
  processTree: ProcessTree;
  /** The command and its descendants, without the wrapper's processes. */
  listProcesses(): ProcessInfo[];
  isRunning(): boolean;
  /** Requests termination. False if the program has already exited, or termination was already requested. */
  stop(): boolean;
  /** Terminates the program's descendants. True if there were none, and the program is still running. */
  isolate(): Promise<boolean>;
  /** Settles when the program and its descendants have exited. Rejects only with what `onOutput` threw. */
  exit: Promise<ExitStatus>;
}

const DEFAULT_MAX_LINE_LENGTH = 65_536;
/** The maximum wait for the pipes to close, in case an undetected descendant holds them open. */
const DRAIN_TIMEOUT_MS = 1000;
/** Delay after which a wrapped command that has printed nothing is looked up in the process table. */
const START_PROBE_MS = 200;

function createSpawnArguments(
  { command, cwd, env, wrapper }: SpawnOptions,
  marker: string,
): { argv: readonly string[]; cwd: string; env: NodeJS.ProcessEnv; shell: boolean } {
  const isShellCommand = typeof command === "string";
  const markedEnv = { ...env, [marker]: "1" };
  if (!wrapper) return { argv: isShellCommand ? [command] : command, cwd, env: markedEnv, shell: isShellCommand };
  const wrapped = wrapper.wrap(isShellCommand ? ["/bin/sh", "-c", command] : command, cwd, markedEnv);
  return { ...wrapped, env: { ...wrapped.env, [marker]: "1" }, shell: false };
}

/** Translates the wrapper's `exit` to the command's. `startErrorLine` is undefined if the command is known to have started. */
function unwrapExit(exit: ExitStatus, wrapper: CommandWrapper, startErrorLine: string | undefined): ExitStatus {
  if (!exit.exitCode) return exit;
  const signal = wrapper.processCount > 0 ? decodeExitSignal(exit.exitCode) : undefined;
  if (signal) return { signal };
  const error = startErrorLine === undefined ? undefined : wrapper.parseStartError(startErrorLine);
  if (!error) return exit;
  return error.isMissing ? { missing: true } : { startError: error.message };
}

/** Spawns a program in a new session, which Ctrl-C does not signal, with a variable that marks its descendants. */
export function spawnManagedProcess(options: SpawnOptions): ManagedProcess {
  const { wrapper, onOutput, onActivity, maxLineLength: longestLine = DEFAULT_MAX_LINE_LENGTH } = options;
  // The name is the unique part, so that a program started by a marked one keeps both markers.
  const marker = `ORCH_FAMILY_${randomBytes(8).toString("hex")}`;
  const { argv, ...spawnOptions } = createSpawnArguments(options, marker);
  const [file = "", ...args] = argv;
  const child = execa(file, args, {
    ...spawnOptions,
    extendEnv: false,
    detached: process.platform !== "win32",
    buffer: false,
    reject: false,
  });
  const { nodeChildProcess: native } = child;
  const processTree = new ProcessTree(marker, child.pid, wrapper?.processCount);
  const unregister = child.pid ? registerProcessGroup(child.pid, marker, wrapper?.processCount ?? 0) : undefined;
  const listProcesses = (): ProcessInfo[] => processTree.listCommandProcesses();
  child.stdin.on("error", () => {});

  const lifetime = new AbortController();
  const stopRequested = once(lifetime.signal, "abort");
  const isRunning = (): boolean => !lifetime.signal.aborted;
  const stop = (): boolean => {
    const wasRunning = isRunning();
    lifetime.abort();
    return wasRunning;
  };
  native.once("exit", stop);

  // A wrapper that fails writes only to stderr, and does so before the command's process has run.
  let firstStderrLine: string | undefined;
  let hasStarted = false;
  const probeStart = (): void => {
    if (firstStderrLine === undefined) hasStarted ||= listProcesses().length > 0;
  };
  const startProbe = wrapper?.processCount && child.pid ? setTimeout(probeStart, START_PROBE_MS).unref() : undefined;

  const callbackErrors: unknown[] = [];
  const emitOutput = (text: string, stream: "stdout" | "stderr"): void => {
    if (stream === "stdout") hasStarted = true;
    else firstStderrLine ??= text.slice(0, text.indexOf("\n"));
    try {
      if (callbackErrors.length === 0) onOutput?.(text, stream);
    } catch (error) {
      callbackErrors.push(error);
      stop();
    }
  };
  const flushes = (["stdout", "stderr"] as const).map((name) =>
    readLines(child[name], longestLine, (text) => emitOutput(text, name)),
  );
  if (onActivity) for (const stream of [child.stdout, child.stderr]) stream.on("data", onActivity);

  async function getSpawnFailure(): Promise<ExitStatus> {
    const { code, originalMessage } = await child;
    emitOutput(`${originalMessage}\n`, "stderr");
    if (wrapper) return { startError: originalMessage };
    return { missing: code === "ENOENT" || code === "EACCES" };
  }

  async function waitForExit(): Promise<ExitStatus> {
    await stopRequested;
    clearTimeout(startProbe);
    if (process.platform === "win32" && native.exitCode === null) {
      await execa("taskkill", ["/T", "/F", "/PID", String(child.pid)], { reject: false });
    }
    await processTree.terminate();
    unregister?.();
    await Promise.race([child, sleep(DRAIN_TIMEOUT_MS, undefined, { ref: false }).then(() => waitForImmediate())]);
    for (const stream of [child.stdin, child.stdout, child.stderr]) stream.destroy();
    for (const flush of flushes) flush();
    if (callbackErrors.length > 0) throw callbackErrors[0];
    const exit = { exitCode: native.exitCode ?? undefined, signal: native.signalCode ?? undefined };
    return wrapper ? unwrapExit(exit, wrapper, hasStarted ? undefined : firstStderrLine) : exit;
  }

  // Without a process table (Windows, or `ps` denied), descendants can only be ended along with the command.
  const isolate = async (): Promise<boolean> =>
    (await processTree.terminate({ spareCommand: true })) === 0 && processTree.isTableReadable && isRunning();

  return {
    stdin: child.stdin,
    processTree,
    listProcesses,
    isRunning,
    stop,
    isolate,
    exit: child.pid === undefined ? getSpawnFailure() : waitForExit(),
  };
}
