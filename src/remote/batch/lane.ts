import { addAbortListener } from "node:events";
import type {
  IterationRequest,
  Lane,
  ResolveConflictRequest,
  ResolveResult,
  TaskChannel,
  VerifyRequest,
  VerifyResult,
  WorkResult,
} from "../../engine/lane.js";
import type { TaskStop } from "../../engine/outcome.js";
import { type Checkpoint, readCheckpoint } from "../../git/checkpoint.js";
import { EncryptedPackStore } from "../../git/encrypted-packs.js";
import { classifyRemoteError } from "../errors.js";
import {
  type CallResponse,
  type ControlState,
  getCallRef,
  type LaneCall,
  type LaneReport,
  type LaneRequest,
  type LaneResult,
} from "../protocol.js";
import { createHeartbeatOptions, createIdempotentOptions } from "../temporal.js";
import type { RemoteContext } from "./context.js";
import type { LeaseHandle } from "./lease.js";
import type { CheckpointSource } from "./lease-store.js";
import { ReportReceiver } from "./report-receiver.js";

/** A lane on a remote worker. If the worker is lost, the task stops and resumes in another lane. */
export class RemoteLane implements Lane {
  readonly machine: string;
  /** False once the worker may have work that the batch has not fetched. */
  isWorkReceived = true;
  private callCount = 0;

  constructor(
    readonly number: number,
    readonly lease: LeaseHandle,
    readonly worker: LaneReport["worker"],
    private readonly context: RemoteContext,
    private readonly onLoss: () => TaskStop,
  ) {
    this.machine = worker.machine;
  }

  async work(input: IterationRequest, channel: TaskChannel): Promise<WorkResult> {
    // The journal must know that the task has begun, or a resume would not look for its work.
    channel.emit({ type: "task.phase", phase: "setup" });
    const savedWork = { ref: input.ref, work: input.from };
    const result = await this.call({ kind: "work", input }, input.from, channel, savedWork);
    // A message may have been in transit when the worker finished.
    const hasPendingMessages =
      channel.getControlState().messages.length > 0 && input.task.agent !== "shell" && input.waived.length === 0;
    if (result.kind === "claimed" && hasPendingMessages)
      return { kind: "unfinished", progressed: true, note: "the user has sent a message.", work: savedWork.work };
    return { work: savedWork.work, ...result } as WorkResult;
  }

  verify(input: VerifyRequest, channel: TaskChannel): Promise<VerifyResult> {
    // The commit has passed the scan and contains no checkpoint, so it is sent unencrypted, like a base.
    return this.call(
      { kind: "verify", input },
      { commit: input.commit, base: input.commit },
      channel,
    ) as Promise<VerifyResult>;
  }

  resolve(input: ResolveConflictRequest, channel: TaskChannel): Promise<ResolveResult> {
    return this.call({ kind: "resolve", input }, input.merge, channel) as Promise<ResolveResult>;
  }

  private async call(
    laneRequest: LaneRequest,
    from: Checkpoint,
    channel: TaskChannel,
    savedWork?: ReportReceiver["savedWork"],
  ): Promise<LaneResult> {
    const { lease, context } = this;
    if (lease.hasEnded || lease.revocation.signal.aborted || channel.signal.aborted) return { kind: "stopped" };
    const number = ++this.callCount;
    const packStore = new EncryptedPackStore(context.repo, lease.key, from.base);
    const reportReceiver = new ReportReceiver(context, channel, packStore, savedWork);
    const checkpointSource = savedWork && {
      pushed: getCallRef(lease.id, number, "work"),
      key: lease.key,
      ref: savedWork.ref,
    };
    try {
      context.leaseStore.save({ id: lease.id, worker: this.worker.queue, trail: checkpointSource });
      await context.exchange.push({ [getCallRef(lease.id, number, "in")]: from.commit }, packStore);
      if (channel.signal.aborted) return { kind: "stopped" };
      lease.reportReceiver = reportReceiver;
      const response = await this.send(
        { ...laneRequest, carrier: packStore.carrier },
        number,
        channel,
        reportReceiver,
      ).catch(() => lease.revocation.abort());
      if (!response) return await this.recover(checkpointSource, channel, reportReceiver);
      for (const report of response.reports) lease.receive(report);
      await reportReceiver.drain();
      return lease.revocation.signal.aborted
        ? await this.recover(checkpointSource, channel, reportReceiver)
        : response.result;
    } catch (error) {
      this.isWorkReceived = false;
      return classifyRemoteError(error);
    } finally {
      lease.reportReceiver = undefined;
    }
  }

  /** Runs the call on the worker, and forwards control state changes until it ends. */
  private async send(
    laneRequest: LaneRequest & Pick<LaneCall, "carrier">,
    call: number,
    channel: TaskChannel,
    reportReceiver: ReportReceiver,
  ): Promise<CallResponse> {
    const { temporal, leaseOptions } = this.context;
    const [taskQueue, { id: lease, revocation: lost }] = [this.worker.queue, this.lease];
    let version = 0;
    let stopTimer: NodeJS.Timeout | undefined;
    const createControlState = (): ControlState => ({
      lease,
      call,
      version: ++version,
      deliveredCount: reportReceiver.deliveredCount,
      stop: channel.signal.aborted,
      ...channel.getControlState(),
    });
    const sendControlState = (): void => {
      // Revoke the lease if the update cannot be delivered, so that the worker stops.
      temporal
        .runActivity(
          "steer",
          createControlState(),
          { taskQueue, ...createIdempotentOptions(leaseOptions.timeout) },
          lost.signal,
        )
        .catch(() => lost.abort());
      if (channel.signal.aborted) stopTimer ??= setTimeout(() => lost.abort(), 2 * leaseOptions.timeout);
    };
    using cleanup = new DisposableStack();
    cleanup.defer(channel.onControlChange(sendControlState));
    cleanup.use(addAbortListener(channel.signal, sendControlState));
    cleanup.defer(() => clearTimeout(stopTimer));
    const options = {
      taskQueue,
      scheduleToStartTimeout: leaseOptions.timeout,
      ...createHeartbeatOptions(leaseOptions.timeout),
    };
    return await temporal.runActivity(
      "call",
      { ...laneRequest, controlState: createControlState() },
      options,
      lost.signal,
    );
  }

  private async recover(
    checkpointSource: CheckpointSource | undefined,
    channel: TaskChannel,
    reportReceiver: ReportReceiver,
  ): Promise<TaskStop> {
    const { leaseStore, repo } = this.context;
    const { savedWork } = reportReceiver;
    await reportReceiver.drain().catch(() => {});
    for (const text of reportReceiver.unsavedMessages) channel.emit({ type: "task.message", text });
    channel.emit({
      type: "notice",
      text: `Lost the connection to ${this.machine}. The task resumes from its last checkpoint.`,
    });
    if (savedWork && checkpointSource && (await leaseStore.recoverCheckpoint(checkpointSource))) {
      savedWork.work = (await readCheckpoint(repo, savedWork.ref)) ?? savedWork.work;
      channel.emit({ type: "task.checkpoint", ...savedWork.work });
    }
    return this.onLoss();
  }
}
