import type { LaneEvent, TaskChannel } from "../../engine/lane.js";
import type { Checkpoint } from "../../git/checkpoint.js";
import type { EncryptedPackStore } from "../../git/encrypted-packs.js";
import { updateRef } from "../../git/refs.js";
import { retryTransfer } from "../errors.js";
import type { LaneReport } from "../protocol.js";
import type { RemoteContext } from "./context.js";

/** Applies the reports of one call, in order. A checkpoint is in this repository before the journal names it. */
export class ReportReceiver {
  /** The number of user messages delivered to the worker. */
  deliveredCount = 0;
  /** The delivered messages that no checkpoint contains yet. */
  unsavedMessages: string[] = [];
  private pendingReports: Promise<void> = Promise.resolve();
  private readonly unfetchedRefs = new Map<string, string>();
  /** The latest reported checkpoint that has not been fetched. */
  private pendingCheckpoint: Extract<LaneEvent, { type: "task.checkpoint" }> | undefined;
  private error: unknown;

  constructor(
    private readonly context: RemoteContext,
    private readonly channel: TaskChannel,
    private readonly packStore: EncryptedPackStore,
    /** For a `work` call: the task's ref and its latest checkpoint. */
    readonly savedWork?: { ref: string; work: Checkpoint },
  ) {}

  enqueue(report: LaneReport): void {
    this.pendingReports = this.pendingReports
      .then(() => this.applyReport(report))
      .catch((error) => {
        this.error = error;
      });
  }

  /** Waits for all enqueued reports. Rejects if their commits cannot be fetched. */
  async drain(): Promise<void> {
    await this.pendingReports;
    if (this.error) throw this.error;
    await retryTransfer(() => this.fetchPendingRefs(), this.context.leaseOptions.timeout, this.channel.signal);
  }

  private async applyReport({ fetch, items }: LaneReport): Promise<void> {
    for (const [name, carrier] of Object.entries(fetch)) this.unfetchedRefs.set(name, carrier);
    // A failed fetch is retried with the next report, and in `drain`.
    await this.fetchPendingRefs().catch(() => {});
    for (const item of items) {
      if ("line" in item) this.channel.writeTranscript(item.line);
      else if ("output" in item) this.channel.writeOutput(item.output);
      else await this.recordEvent(item.event);
    }
  }

  private async fetchPendingRefs(): Promise<void> {
    if (this.unfetchedRefs.size > 0) {
      await this.context.exchange.fetch([...this.unfetchedRefs.keys()], { have: this.packStore.carrier });
      for (const carrier of this.unfetchedRefs.values()) await this.packStore.open(carrier);
      this.unfetchedRefs.clear();
    }
    await this.storeCheckpoint();
  }

  private async storeCheckpoint(): Promise<void> {
    const { pendingCheckpoint, savedWork } = this;
    if (!pendingCheckpoint || !savedWork || this.unfetchedRefs.size > 0) return;
    await this.context.exchange.fetchLargeFiles(pendingCheckpoint.commit);
    await updateRef(this.context.repo, savedWork.ref, pendingCheckpoint.commit);
    savedWork.work = { commit: pendingCheckpoint.commit, base: pendingCheckpoint.base };
    this.unsavedMessages = [];
    this.pendingCheckpoint = undefined;
    this.channel.emit(pendingCheckpoint);
  }

  private async recordEvent(event: LaneEvent): Promise<void> {
    if (event.type === "task.checkpoint") {
      this.pendingCheckpoint = event;
      return this.storeCheckpoint().catch(() => {});
    }
    if (event.type === "task.heard") {
      this.unsavedMessages.push(...this.channel.getControlState().messages.slice(0, event.count));
      this.deliveredCount += event.count;
    }
    this.channel.emit(event);
  }
}
