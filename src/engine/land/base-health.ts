import type { VerifyResult } from "../lane.js";

/** Which landed commits pass verify. Each is checked at most once, and only when a task's verify has failed on it. */
export class BaseHealth {
  /** Whether any base has failed verify, so that tasks may be waiting for one that passes. */
  wasRed = false;
  private readonly results = new Map<string, Promise<VerifyResult>>();

  async check(commit: string, verify: () => Promise<VerifyResult>): Promise<VerifyResult> {
    const pending = this.results.get(commit);
    const shared = pending && (await pending.catch(() => undefined));
    // Another task's check may have been aborted for a reason that is specific to that task.
    if (shared?.kind === "verified") return shared;
    const own = verify();
    this.results.set(commit, own);
    return own;
  }
}

/** Compares two outputs, ignoring numbers and hashes. A single line is only the exit status, so it never matches. */
export function isSameFailure(a: string, b: string): boolean {
  const normalizeOutput = (output: string): string => output.replace(/\b[\da-f]{7,}\b|\d+(\.\d+)?/g, "#");
  return a.includes("\n") && normalizeOutput(a) === normalizeOutput(b);
}
