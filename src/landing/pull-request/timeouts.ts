import { setTimeout as sleep } from "node:timers/promises";
import { readSetting } from "../../http/settings.js";
import { getAwakeTime } from "../../support/awake-clock.js";
import { InputError } from "../../support/errors.js";

/** In milliseconds. */
export interface CheckTimeouts {
  /** For a first check to appear after a push, in a repository that has a CI configuration. */
  grace: number;
  /** For the host to catch up: a slower check to appear, or a finished one to lift a block. */
  settle: number;
  /** For checks to finish, or a merge that was asked for. */
  timeout: number;
}

export function readCheckTimeouts(env: NodeJS.ProcessEnv): CheckTimeouts {
  const readMilliseconds = (name: string, defaultSeconds: number): number => {
    const seconds = Number(readSetting(env, name) ?? defaultSeconds);
    if (seconds >= 0) return seconds * 1000;
    throw new InputError(`${name} takes a number of seconds, such as ${defaultSeconds}.`);
  };
  const grace = readMilliseconds("ORCH_CHECKS_GRACE", 60);
  return { grace, settle: grace / 6, timeout: readMilliseconds("ORCH_CHECKS_TIMEOUT", 7200) };
}

/** Calls `check` with a backoff from 200 ms to 20 s until it returns a value. Returns undefined after `timeout` ms. */
export async function pollUntil<T>(
  timeout: number,
  signal: AbortSignal | undefined,
  check: () => Promise<T | undefined>,
): Promise<T | undefined> {
  const deadline = getAwakeTime() + timeout;
  for (let delay = 200; ; delay = Math.min(delay * 1.5, 20_000)) {
    const result = await check();
    if (result !== undefined || getAwakeTime() >= deadline) return result;
    await sleep(Math.min(delay, deadline - getAwakeTime()), undefined, { signal });
  }
}
