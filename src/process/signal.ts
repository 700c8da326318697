import { setTimeout as sleep } from "node:timers/promises";
import { getAwakeTime } from "../support/awake-clock.js";
import { getErrorCode } from "../support/errors.js";

/** Awake time between SIGTERM and SIGKILL. */
export const SIGTERM_GRACE_MS = 2000;
const GROUP_POLL_MS = 20;

/** A negative `pid` names a process group. False if the target does not exist or may not be signalled. */
export function sendSignal(pid: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(pid, signal);
  } catch {
    return false;
  }
}

/** Whether `pid`, or the group `-pid`, exists. EPERM means that it does, and belongs to another user or sandbox. */
export function isPidInUse(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return getErrorCode(error) === "EPERM";
  }
}

/** Terminates the group `groupId` without reading the process table. False if it had no process to signal. */
export async function terminateProcessGroup(groupId: number): Promise<boolean> {
  if (!sendSignal(-groupId, "SIGTERM")) return false;
  for (const deadlineMs = getAwakeTime() + SIGTERM_GRACE_MS; getAwakeTime() < deadlineMs;) {
    await sleep(GROUP_POLL_MS);
    if (!sendSignal(-groupId, 0)) return true;
  }
  sendSignal(-groupId, "SIGKILL");
  return true;
}
