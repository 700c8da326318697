import { once } from "node:events";
import type { LandingRequest, LandingStrategy } from "../../engine/landing.js";
import type { LandedOutcome, ReworkOutcome, TaskStop } from "../../engine/outcome.js";
import type { OrchBranch } from "./orch-branch.js";

interface QueueEntry {
  /** The commit that the next entry is stacked on. */
  commit: Promise<string>;
  publishCommit(commit: string): void;
  /** Resolves when this entry and every earlier one have landed or left the queue. */
  settled: Promise<unknown>;
  /** Aborts when an earlier entry will not land, because this entry's candidate is then based on a rejected commit. */
  invalidation: AbortController;
}

type AttemptResult = LandedOutcome | ReworkOutcome | TaskStop | { kind: "restack" } | { kind: "conflict" };

/**
 * Lands tasks on the orch branch. Each candidate is stacked on the one before it and verified at once, so verifications
 * overlap, and what lands is exactly what was verified.
 */
export class MergeQueue implements LandingStrategy {
  private entries: QueueEntry[] = [];

  constructor(private readonly branch: OrchBranch) {}

  async tip(): Promise<string> {
    return this.branch.tip;
  }

  async land(request: LandingRequest): Promise<LandedOutcome | ReworkOutcome | TaskStop> {
    while (!request.signal.aborted) {
      const result = await this.enqueueEntry((entry, previousEntry) =>
        this.processEntry(request, entry, previousEntry),
      );
      if (result.kind === "conflict") {
        const resolution = await request.resolve(this.branch.tip);
        if (resolution.kind !== "resolved") return resolution;
      } else if (result.kind !== "restack") return result;
    }
    return { kind: "stopped" };
  }

  /** Queues an update of the branch that is not a task, to the commit that `createCommit` returns for the tip. */
  async extend(createCommit: (tip: string) => Promise<string>): Promise<void> {
    const { tip } = this.branch;
    for (let done = (await createCommit(tip)) === tip; !done;) {
      done = await this.enqueueEntry(async (entry, previousEntry) => {
        await previousEntry?.settled;
        if (entry.invalidation.signal.aborted) return false;
        const refusal = await this.branch.advance(await createCommit(this.branch.tip));
        if (refusal) throw new Error(refusal.failure.message);
        return true;
      });
    }
  }

  private async processEntry(
    request: LandingRequest,
    entry: QueueEntry,
    previousEntry?: QueueEntry,
  ): Promise<AttemptResult> {
    const signal = AbortSignal.any([request.signal, entry.invalidation.signal]);
    const waitForTurn = async (): Promise<void> => {
      if (!previousEntry) return;
      if (this.entries[0] !== entry) request.enter("queue");
      await Promise.race([previousEntry.settled, waitForAbort(signal)]);
    };
    const parent = previousEntry ? await previousEntry.commit : this.branch.tip;
    if (signal.aborted) return { kind: "restack" };
    const candidate = await request.stack(parent);
    if (candidate.kind === "conflict") {
      // Waits before resolving, because the conflicting entry may still fail, which would remove the conflict.
      this.dequeueEntry(entry);
      await waitForTurn();
      return signal.aborted ? { kind: "restack" } : candidate;
    }
    entry.publishCommit(candidate.commit);
    const verification = await request.verifyCandidate(candidate, signal);
    if (signal.aborted) return { kind: "restack" };
    if (verification.kind !== "verified" && verification.kind !== "rejected") return verification;
    if (verification.kind === "rejected") this.dequeueEntry(entry);
    await waitForTurn();
    if (signal.aborted || this.branch.tip !== parent) return { kind: "restack" };
    if (verification.kind === "rejected") return request.classifyFailure(candidate, verification);
    const refusal = await this.branch.advance(candidate.commit);
    if (refusal) return refusal;
    this.entries.shift();
    return { kind: "landed", commit: candidate.commit, verify: verification.verify };
  }

  private async enqueueEntry<T>(action: (entry: QueueEntry, previousEntry?: QueueEntry) => Promise<T>): Promise<T> {
    const previousEntry = this.entries.at(-1);
    const [commit, completion] = [Promise.withResolvers<string>(), Promise.withResolvers<void>()];
    const entry = {
      commit: commit.promise,
      publishCommit: commit.resolve,
      settled: Promise.all([previousEntry?.settled, completion.promise]).then(() => {}),
      invalidation: new AbortController(),
    };
    this.entries.push(entry);
    try {
      return await action(entry, previousEntry);
    } finally {
      this.dequeueEntry(entry);
      completion.resolve();
    }
  }

  /** Removes `entry` from the queue, and invalidates the later entries so that they are restacked. */
  private dequeueEntry(entry: QueueEntry): void {
    const index = this.entries.indexOf(entry);
    if (index >= 0) for (const laterEntry of this.entries.splice(index).slice(1)) laterEntry.invalidation.abort();
    entry.publishCommit("");
  }
}

const waitForAbort = (signal: AbortSignal): Promise<unknown> =>
  signal.aborted ? Promise.resolve() : once(signal, "abort");
