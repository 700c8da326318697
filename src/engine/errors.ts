import type { InfrastructureFailure } from "../agents/agent.js";
import { getErrorMessage } from "../support/errors.js";
import type { TaskStop } from "./outcome.js";

export const DISK_FULL_PATTERN = /ENOSPC|EDQUOT|No space left on device|Disk quota exceeded/i;

export const createHostFailure = (message: string): TaskStop & { kind: "infrastructure" } => ({
  kind: "infrastructure",
  failure: { cause: "machine", message },
});

export const createDiskFullFailure = (): TaskStop & { kind: "infrastructure" } =>
  createHostFailure(
    "The disk is full (no space left on device). Free some space, with orch clean for a start, then run: orch resume",
  );

/** Propagates a `TaskStop` from code that cannot return one. */
export class TaskStopError extends Error {
  constructor(readonly stop: TaskStop) {
    super(stop.kind);
  }
}

/** Converts an engine or git `error` to a task outcome. */
export const classifyError = (error: unknown): TaskStop =>
  error instanceof TaskStopError
    ? error.stop
    : DISK_FULL_PATTERN.test(getErrorMessage(error))
      ? createDiskFullFailure()
      : { kind: "blocked", reason: getErrorMessage(error) };

const [INITIAL_BACKOFF_MS, MAX_BACKOFF_MS] = [5000, 15 * 60_000];
/** About 90 minutes of backoff. Rate limits always expire, but a persistent outage may be a misconfiguration. */
const MAX_OUTAGE_COUNT = 13;

/** The retry time after `failureCount` consecutive failures, or undefined if the user must intervene. */
export function getRetryTime(
  { cause, until }: InfrastructureFailure,
  failureCount: number,
  now: number,
): number | undefined {
  if (cause !== "limit" && (cause !== "outage" || failureCount > MAX_OUTAGE_COUNT)) return undefined;
  if (until !== undefined && until > now) return until + 500;
  return now + Math.min(INITIAL_BACKOFF_MS * 2 ** (failureCount - 1), MAX_BACKOFF_MS);
}
