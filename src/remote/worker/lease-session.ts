import { once } from "node:events";
import type { TaskChannel } from "../../engine/lane.js";
import { EncryptedPackStore } from "../../git/encrypted-packs.js";
import { EXCHANGE_REF_PREFIX } from "../../git/exchange.js";
import { classifyRemoteError } from "../errors.js";
import {
  type CallResponse,
  type ControlState,
  getCallRef,
  type LaneCall,
  type LaneReport,
  type LaneResult,
  type Lease,
} from "../protocol.js";
import type { RemoteConnection } from "../remote-connection.js";
import { createIdempotentOptions } from "../temporal.js";
import { CallController } from "./call-controller.js";
import { sanitizePayload } from "./report-buffer.js";
import { ReportSender } from "./report-sender.js";
import type { WorkerSlot } from "./slot-pool.js";

/** The worker's side of one lease: it executes a task's calls in a slot. */
export class LeaseSession {
  /** Whether the batch has all the work that was done here. */
  isWorkReceived = false;
  private readonly reportSender: ReportSender;
  private readonly controllers = new Map<number, CallController>();
  private readonly stopController = new AbortController();
  private pendingCall: Promise<unknown> = Promise.resolve();
  private isRevoked = false;
  /** The parcels of the latest call. */
  private packStore: EncryptedPackStore | undefined;

  constructor(
    private readonly lease: Lease,
    private readonly slot: WorkerSlot,
    private readonly connection: RemoteConnection,
    private readonly worker: LaneReport["worker"],
    private readonly drainSignal: AbortSignal,
  ) {
    const transport = {
      push: (commits: Record<string, string>) => this.push(commits),
      send: (report: LaneReport) => this.send(report),
    };
    this.reportSender = new ReportSender(lease, worker, transport, slot.host.mask);
  }

  /** Resolves after `stop`, once the pending call has saved its work. */
  async waitUntilStopped(): Promise<void> {
    if (!this.stopController.signal.aborted) await once(this.stopController.signal, "abort");
    await this.pendingCall;
    this.reportSender.close();
  }

  /** Stops the running call. Its work is saved, and pushed unless `isRevoked`. */
  stop({ isWorkReceived = false, isRevoked = false } = {}): void {
    this.isWorkReceived ||= isWorkReceived && Object.keys(this.reportSender.unpushedCommits).length === 0;
    this.isRevoked ||= isRevoked;
    this.stopController.abort();
    for (const controller of this.controllers.values()) controller.stop();
  }

  updateControl(controlState: ControlState): CallController {
    const controller = this.controllers.get(controlState.call) ?? new CallController(controlState, this.reportSender);
    this.controllers.set(controlState.call, controller);
    controller.updateControl(controlState);
    return controller;
  }

  async call(call: LaneCall): Promise<CallResponse> {
    if (this.stopController.signal.aborted) return { result: { kind: "stopped" }, reports: [] };
    const response = this.handleCall(call, this.updateControl(call.controlState).channel);
    this.pendingCall = response.catch(() => {});
    return response;
  }

  private async handleCall(call: LaneCall, channel: TaskChannel): Promise<CallResponse> {
    // The SIGINT that drains a worker also kills running git commands, which must not fail the task.
    const result = await this.executeCall(call, channel).catch(
      (error): LaneResult => (this.drainSignal.aborted ? { kind: "stopped" } : classifyRemoteError(error)),
    );
    if ("commit" in result)
      this.reportSender.unpushedCommits[getCallRef(this.lease.id, call.controlState.call, "out")] = result.commit;
    const { reports, error } = await this.reportSender.finish(channel.signal);
    return { result: this.sanitizeResult(error ? classifyRemoteError(error) : result), reports };
  }

  private async executeCall(call: LaneCall, channel: TaskChannel): Promise<LaneResult> {
    const [{ lane }, { lease, call: number }] = [this.slot, call.controlState];
    await this.connection.exchange.fetch([getCallRef(lease, number, "in")], { keep: true });
    this.packStore = new EncryptedPackStore(this.slot.host.repo, this.lease.key, call.carrier);
    await this.packStore.open(call.carrier);
    if (channel.signal.aborted) return { kind: "stopped" };
    if (call.kind === "verify") return lane.verify(call.input, channel);
    if (call.kind === "resolve") return lane.resolve(call.input, channel);
    return lane.work({ ...call.input, ref: `${EXCHANGE_REF_PREFIX}/${getCallRef(lease, number, "work")}` }, channel);
  }

  private sanitizeResult(result: LaneResult): LaneResult {
    // A claim holds only commits and the base's own files, which must arrive as they are.
    if (result.kind === "claimed") return result;
    const sanitized = sanitizePayload(result, this.slot.host.mask);
    if (sanitized.kind === "infrastructure")
      sanitized.failure.message = `On ${this.worker.machine}: ${sanitized.failure.message}`;
    return sanitized;
  }

  private async push(commits: Record<string, string>): Promise<LaneReport["fetch"]> {
    if (this.isRevoked || !this.packStore) throw new Error("The batch has revoked the lease on this lane.");
    return this.connection.exchange.push(commits, this.packStore);
  }

  /** Stops the session if the batch does not accept `report`, because only the batch enforces the budget. */
  private async send(report: LaneReport): Promise<boolean> {
    const { replyTo, timeout } = this.lease;
    const [sendController, abortSend] = [new AbortController(), (): void => sendController.abort()];
    const timer = setTimeout(abortSend, timeout);
    this.stopController.signal.addEventListener("abort", abortSend);
    const isAccepted = await this.connection.temporal
      .runActivity("report", report, { taskQueue: replyTo, ...createIdempotentOptions(timeout) }, sendController.signal)
      .catch(() => undefined);
    clearTimeout(timer);
    this.stopController.signal.removeEventListener("abort", abortSend);
    if (!isAccepted) this.stop({ isRevoked: isAccepted === false });
    return isAccepted === true;
  }
}
