import PQueue from "p-queue";
import { getErrorMessage } from "../../support/errors.js";
import type { Mask } from "../../support/secrets.js";
import { retryTransfer } from "../errors.js";
import type { LaneReport, Lease, ReportItem } from "../protocol.js";
import { MAX_REPORT_BYTES, ReportBuffer } from "./report-buffer.js";

export interface ReportTransport {
  push(commits: Record<string, string>): Promise<LaneReport["fetch"]>;
  /** Returns false if the batch did not accept `report`. */
  send(report: LaneReport): Promise<boolean>;
}

/** Items added within this window are batched into one report and one push. */
const BATCH_WINDOW_MS = 500;

const isCheckpoint = (item: ReportItem): boolean => "event" in item && item.event.type === "task.checkpoint";

/** Sends a lane's events, logs and checkpoints to its batch in order. A commit is pushed before it is reported. */
export class ReportSender {
  /** Commits that have not reached the remote, by ref. */
  unpushedCommits: Record<string, string> = {};
  private readonly buffer: ReportBuffer;
  private readonly sendQueue = new PQueue({ concurrency: 1 });
  private undeliveredReport: LaneReport | undefined;
  /** The newest checkpoint event whose commit could not be pushed. */
  private deferredCheckpoints: ReportItem[] = [];
  private timer: NodeJS.Timeout | undefined;
  private isBatching = false;
  private isClosed = false;
  private number = 0;

  constructor(
    private readonly lease: Lease,
    private readonly worker: LaneReport["worker"],
    private readonly transport: ReportTransport,
    mask: Mask,
  ) {
    this.buffer = new ReportBuffer(mask);
    // The first report notifies the batch that the lease is granted.
    this.scheduleFlush(0);
  }

  add(item: ReportItem): void {
    this.buffer.add(item);
    if (!this.isBatching) this.scheduleFlush(BATCH_WINDOW_MS);
    this.isBatching = true;
  }

  /** Returns the remaining reports of a call, and the `error` if its commits could not be pushed. */
  finish(signal: AbortSignal): Promise<{ reports: LaneReport[]; error?: unknown }> {
    this.scheduleFlush(this.lease.timeout / 2);
    this.isBatching = false;
    return this.sendQueue.add(async () => {
      this.buffer.flushOutput({ all: true });
      while (this.buffer.bytes > MAX_REPORT_BYTES && !this.undeliveredReport) await this.sendNextReport();
      this.buffer.dropLogs();
      const { report, error } = await this.createNextReport(signal);
      return { reports: this.undeliveredReport ? [this.undeliveredReport, report] : [report], error };
    });
  }

  close(): void {
    this.isClosed = true;
    clearTimeout(this.timer);
  }

  private scheduleFlush(delayMs: number): void {
    clearTimeout(this.timer);
    if (!this.isClosed) this.timer = setTimeout(() => this.sendQueue.add(() => this.flush()), delayMs);
  }

  private async flush(): Promise<void> {
    this.isBatching = false;
    if (this.isClosed || this.undeliveredReport) return;
    await this.sendNextReport();
    // An empty report serves as a liveness check of the batch.
    if (!this.isBatching) this.scheduleFlush(this.buffer.bytes > 0 ? 0 : this.lease.timeout / 2);
  }

  private async sendNextReport(): Promise<void> {
    const { report } = await this.createNextReport();
    if (!(await this.transport.send(report))) this.undeliveredReport = report;
  }

  /** With `signal`, the push is retried while the git remote is unreachable. */
  private async createNextReport(signal?: AbortSignal): Promise<{ report: LaneReport; error?: unknown }> {
    const [newItems, commits] = [this.buffer.takeBatch(), this.unpushedCommits];
    const items = [...this.deferredCheckpoints.splice(0), ...newItems];
    const report = { lease: this.lease.id, worker: this.worker, number: ++this.number, items };
    this.unpushedCommits = {};
    try {
      const push = async (): Promise<LaneReport["fetch"]> =>
        Object.keys(commits).length > 0 ? this.transport.push(commits) : {};
      const fetch = await (signal ? retryTransfer(push, this.lease.timeout, signal) : push());
      return { report: { ...report, fetch } };
    } catch (error) {
      this.unpushedCommits = { ...commits, ...this.unpushedCommits };
      this.deferredCheckpoints = items.filter(isCheckpoint).slice(-1);
      const text = `${this.worker.machine} could not push a checkpoint, and keeps it in its clone: ${getErrorMessage(error)}`;
      const notice: ReportItem[] = newItems.some(isCheckpoint) ? [{ event: { type: "notice", text } }] : [];
      return {
        report: { ...report, fetch: {}, items: [...items.filter((item) => !isCheckpoint(item)), ...notice] },
        error,
      };
    }
  }
}
