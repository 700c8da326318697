import { createHash } from "node:crypto";
import type { ProcessInfo } from "../process/table.js";
import { getAwakeTime } from "../support/awake-clock.js";
import { formatDuration } from "../support/text.js";
import type { AgentEvent, AgentResult, SessionSetup } from "./agent.js";

/** The maximum number of tool calls in a cycle that counts as a loop. */
const MAX_CYCLE_LENGTH = 4;
/** The number of consecutive repetitions, with identical results, at which a cycle is a loop. */
const LOOP_REPEAT_COUNT = 10;
/** A process that uses less than this fraction of a core counts as idle. */
const MIN_CPU_FRACTION = 0.05;
const MAX_POLL_INTERVAL_MS = 15_000;

export interface StallDetectorOptions {
  limits: SessionSetup["limits"];
  /** The agent reports no tool calls, so a live child process counts as a call in progress. */
  isPlainText: boolean;
  listProcesses(): ProcessInfo[];
  onFailure(result: AgentResult): void;
}

/** Detects stalls, tool call loops and timeouts. An agent that is busy but prints nothing is not stalled. */
export class StallDetector {
  readonly #options: StallDetectorOptions;
  readonly #timer: NodeJS.Timeout;
  readonly #pollIntervalMs: number;
  readonly #startTime = getAwakeTime();
  readonly #openTools = new Map<string, string>();
  #lastActivityTime = this.#startTime;
  #cpuTimes = new Map<number, number>();
  #callHashes: string[] = [];

  constructor(options: StallDetectorOptions) {
    const { stall, total } = options.limits;
    this.#options = options;
    this.#pollIntervalMs = Math.min(stall / 4, total / 20, MAX_POLL_INTERVAL_MS);
    this.#timer = setInterval(() => this.#checkTimeouts(), this.#pollIntervalMs);
  }

  recordActivity(): void {
    this.#lastActivityTime = getAwakeTime();
  }

  recordEvent(event: AgentEvent): void {
    if (event.type === "tool") this.#openTools.set(event.id, `${event.name}\0${event.input}`);
    if (event.type !== "result") return;
    const call = createHash("sha1")
      .update(`${this.#openTools.get(event.id)}\0${event.output}`)
      .digest("hex");
    this.#openTools.delete(event.id);
    this.#callHashes = [...this.#callHashes, call].slice(-MAX_CYCLE_LENGTH * LOOP_REPEAT_COUNT);
    if (endsInLoop(this.#callHashes))
      this.#reportFailure("looping", `made the same tool calls ${LOOP_REPEAT_COUNT} times, to the same result`);
  }

  /** Discards the calls in progress, after the program has been restarted. */
  clearOpenTools(): void {
    this.#openTools.clear();
  }

  stop(): void {
    clearInterval(this.#timer);
  }

  #checkTimeouts(): void {
    const { stall, total } = this.#options.limits;
    if (this.#isWorking()) this.recordActivity();
    const now = getAwakeTime();
    if (now - this.#startTime >= total)
      this.#reportFailure("timeout", `did not finish within ${formatDuration(total)}`);
    else if (now - this.#lastActivityTime >= stall)
      this.#reportFailure("stalled", `did nothing for ${formatDuration(stall)}`);
  }

  #isWorking(): boolean {
    const [previousCpuTimes, rows] = [this.#cpuTimes, this.#options.listProcesses()];
    this.#cpuTimes = new Map(rows.map((row) => [row.pid, row.cpu]));
    const cpuTimeMs = rows.reduce((sum, row) => sum + row.cpu - (previousCpuTimes.get(row.pid) ?? 0), 0);
    const hasOpenTool = this.#options.isPlainText ? rows.length > 1 : this.#openTools.size > 0;
    return (
      hasOpenTool ||
      cpuTimeMs > this.#pollIntervalMs * MIN_CPU_FRACTION ||
      rows.some((row) => !previousCpuTimes.has(row.pid))
    );
  }

  #reportFailure(cause: "stalled" | "looping" | "timeout", description: string): void {
    this.#options.onFailure({ kind: "failed", cause, message: `The agent ${description}.` });
  }
}

function endsInLoop(calls: string[]): boolean {
  return Array.from({ length: MAX_CYCLE_LENGTH }, (_, i) => i + 1).some((cycleLength) => {
    const recentCalls = calls.slice(-cycleLength * LOOP_REPEAT_COUNT);
    return (
      recentCalls.length === cycleLength * LOOP_REPEAT_COUNT &&
      recentCalls.every((call, i) => call === recentCalls[i % cycleLength])
    );
  });
}
