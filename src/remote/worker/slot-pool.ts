import type { HostContext } from "../../engine/lane/host-context.js";
import { LocalLane } from "../../engine/lane/local.js";
import { WorktreePool } from "../../engine/lane/worktree-pool.js";

/** A lane with its own `HostContext`, because concurrent lanes may serve batches with different settings. */
export interface WorkerSlot {
  lane: LocalLane;
  host: HostContext;
}

/** A worker is not notified when a batch ends, so a cached agent session expires after this timeout. */
const SESSION_IDLE_TIMEOUT_MS = 15_000;

/** The lanes of a worker, which the queues of all its labels share. */
export class SlotPool {
  private readonly allSlots: WorkerSlot[];
  private readonly idleSlots: WorkerSlot[];
  private readonly waiters = new Set<(slot?: WorkerSlot) => void>();
  /** The batch that each lane served last. */
  private readonly lastBatchIds = new Map<WorkerSlot, string>();
  private readonly idleTimers = new Map<WorkerSlot, NodeJS.Timeout>();

  constructor(sharedHost: HostContext, count: number) {
    const [reviewCounter, verifyCounter] = [{ count: 0 }, { count: 0 }];
    this.allSlots = Array.from({ length: count }, (_, index): WorkerSlot => {
      const host = { ...sharedHost };
      const reviewPool = new WorktreePool(host, "reviewer", reviewCounter);
      const verifyPool = new WorktreePool(host, "verify", verifyCounter);
      return { host, lane: new LocalLane(index + 1, host, { reviewPool, verifyPool }) };
    });
    this.idleSlots = [...this.allSlots];
  }

  /** Returns a slot with no cached session from another batch, or undefined after `timeoutMs`. */
  async acquire(batchId: string, timeoutMs: number): Promise<WorkerSlot | undefined> {
    const slot = await this.waitForSlot(timeoutMs);
    if (!slot) return undefined;
    clearTimeout(this.idleTimers.get(slot));
    if (this.lastBatchIds.get(slot) !== batchId) await closeIdleSession(slot);
    this.lastBatchIds.set(slot, batchId);
    return slot;
  }

  release(slot: WorkerSlot): void {
    this.idleTimers.set(slot, setTimeout(closeIdleSession, SESSION_IDLE_TIMEOUT_MS, slot).unref());
    const [waiter] = this.waiters;
    if (waiter) waiter(slot);
    else this.idleSlots.unshift(slot);
  }

  async close(): Promise<void> {
    await Promise.all(this.allSlots.map(({ lane }) => lane.close()));
  }

  private async waitForSlot(timeoutMs: number): Promise<WorkerSlot | undefined> {
    return (
      this.idleSlots.shift() ??
      new Promise((resolve) => {
        const settle = (slot?: WorkerSlot): void => {
          clearTimeout(timer);
          this.waiters.delete(settle);
          resolve(slot);
        };
        const timer = setTimeout(settle, timeoutMs);
        this.waiters.add(settle);
      })
    );
  }
}

const closeIdleSession = ({ lane }: WorkerSlot): Promise<void> => lane.closeCachedSession().catch(() => {});
