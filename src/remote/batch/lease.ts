import { setMaxListeners } from "node:events";
import { generateEncryptionKey } from "../../git/encrypted-packs.js";
import { getLaneQueue, type LaneReport } from "../protocol.js";
import { createHeartbeatOptions, createIdempotentOptions } from "../temporal.js";
import type { RemoteContext } from "./context.js";
import type { ReportReceiver } from "./report-receiver.js";

/** The batch's side of one lease on a worker's lane, from request to release. */
export class LeaseHandle {
  readonly id: string;
  readonly key = generateEncryptionKey();
  /** Resolves to the worker that granted the lease, or to undefined if the lease ended first. */
  readonly granted: Promise<LaneReport["worker"] | undefined>;
  /** Aborted when the lease is revoked. Later reports and pushes from its worker are ignored. */
  readonly revocation = new AbortController();
  /** True once the worker accepts no more calls. It still completes the pending one. */
  hasEnded = false;
  /** The error of the `hold` activity, if it failed. */
  holdError: unknown;
  reportReceiver: ReportReceiver | undefined;
  private worker: LaneReport["worker"] | undefined;
  private resolveGranted: (worker?: LaneReport["worker"]) => void = () => {};
  private readonly seenReportNumbers = new Set<number>();

  constructor(
    private readonly context: RemoteContext,
    task: { id: string; runsOn?: string },
  ) {
    const { temporal, leaseStore, exchange, leaseOptions, version } = context;
    const id = leaseStore.createId();
    this.id = id;
    setMaxListeners(0, this.revocation.signal);
    this.granted = new Promise((resolve) => {
      this.resolveGranted = resolve;
    });
    leaseStore.save({ id });
    const options = { id, summary: task.id, taskQueue: getLaneQueue(exchange.project, version, task.runsOn) };
    temporal
      .runActivity(
        "hold",
        { ...leaseOptions, id, task: task.id, key: this.key },
        { ...options, ...createHeartbeatOptions(leaseOptions.timeout) },
        this.revocation.signal,
      )
      .catch((error) => {
        this.holdError = error;
        this.revocation.abort();
      })
      .finally(() => {
        this.hasEnded = true;
        this.resolveGranted();
      });
  }

  receive(report: LaneReport): boolean {
    if (this.revocation.signal.aborted) return false;
    this.worker = report.worker;
    this.resolveGranted(report.worker);
    if (!this.seenReportNumbers.has(report.number)) this.reportReceiver?.enqueue(report);
    this.seenReportNumbers.add(report.number);
    return true;
  }

  /** `isWorkReceived` allows the worker to delete its copy of the work. */
  async release(isWorkReceived: boolean): Promise<void> {
    const { temporal, leaseOptions, leaseStore } = this.context;
    if (this.worker && !this.hasEnded && !this.revocation.signal.aborted) {
      const options = { taskQueue: this.worker.queue, ...createIdempotentOptions(leaseOptions.timeout) };
      await temporal
        .runActivity("release", { lease: this.id, isWorkReceived }, options, AbortSignal.timeout(leaseOptions.timeout))
        .catch(() => {});
    }
    this.revocation.abort();
    await Promise.all([temporal.deleteActivity(this.id), leaseStore.close(this.id)]);
  }
}
