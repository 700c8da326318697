const HEARTBEAT_MS = 200;
/** A longer gap between two readings means that this process did not run, and counts as only this long. */
const MAX_STEP_MS = 2 * HEARTBEAT_MS;
/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

let awakeTimeMs = 0;
let lastReadingMs: number | undefined;

/**
 * Monotonic milliseconds during which this process could run. `performance.now()` also advances under SIGSTOP, and on
 * some systems during suspend. Only differences between two results are meaningful.
 */
export function getAwakeTime(): number {
  const readingMs = performance.now();
  if (lastReadingMs === undefined) setInterval(getAwakeTime, HEARTBEAT_MS).unref();
  else awakeTimeMs += Math.min(readingMs - lastReadingMs, MAX_STEP_MS);
  lastReadingMs = readingMs;
  return awakeTimeMs;
}

export interface AwakeTimer {
  /** Restarts the delay, unless the timer has fired or been cancelled. */
  refresh(): void;
  cancel(): void;
}

/** Calls `onTimeout` once, after `delayMs` of awake time. */
export function startAwakeTimer(delayMs: number, onTimeout: () => void): AwakeTimer {
  let deadlineMs = getAwakeTime() + delayMs;
  let timer = setTimeout(checkDeadline, Math.min(delayMs, MAX_TIMER_MS));

  function checkDeadline(): void {
    const remainingMs = deadlineMs - getAwakeTime();
    if (remainingMs > 0) timer = setTimeout(checkDeadline, Math.min(remainingMs, MAX_TIMER_MS));
    else onTimeout();
  }

  return {
    refresh(): void {
      deadlineMs = getAwakeTime() + delayMs;
    },
    cancel: (): void => clearTimeout(timer),
  };
}
