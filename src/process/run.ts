import { type AwakeTimer, startAwakeTimer } from "../support/awake-clock.js";
import { type SpawnOptions, spawnManagedProcess } from "./start.js";

export interface RunOptions extends SpawnOptions {
  input?: string;
  signal?: AbortSignal;
  /** Milliseconds of awake time: `timeout` in total, `idleTimeout` without output. Absent or 0 means no limit. */
  timeout?: number;
  idleTimeout?: number;
}

export interface RunResult {
  /** Present only if the program exited normally, not by a signal. */
  exitCode?: number;
  ended: "exit" | "aborted" | "timeout" | "idle" | "missing";
  /** Why the wrapper did not start the command. `ended` is then "exit", and `exitCode` is absent. */
  startError?: string;
}

/** Runs a program to completion. When the promise settles, all of its descendants have exited too. */
export async function runProgram(options: RunOptions): Promise<RunResult> {
  const { input = "", signal, timeout, idleTimeout } = options;
  if (signal?.aborted) return { ended: "aborted" };

  let stopReason: RunResult["ended"] | undefined;
  const createStopHandler = (reason: RunResult["ended"]) => (): void => {
    if (program.stop()) stopReason = reason;
  };
  const startTimer = (reason: RunResult["ended"], delay?: number): AwakeTimer | undefined =>
    delay ? startAwakeTimer(delay, createStopHandler(reason)) : undefined;

  const program = spawnManagedProcess({ ...options, onActivity: () => idleTimer?.refresh() });
  const [totalTimer, idleTimer, abort] = [
    startTimer("timeout", timeout),
    startTimer("idle", idleTimeout),
    createStopHandler("aborted"),
  ];
  signal?.addEventListener("abort", abort);
  program.stdin.end(input);
  try {
    const { exitCode, missing, startError } = await program.exit;
    if (stopReason || missing) return { ended: stopReason ?? "missing" };
    return startError === undefined ? { exitCode, ended: "exit" } : { startError, ended: "exit" };
  } finally {
    totalTimer?.cancel();
    idleTimer?.cancel();
    signal?.removeEventListener("abort", abort);
  }
}
