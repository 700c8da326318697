import { addAbortListener, EventEmitter, once, setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { createHostFailure, TaskStopError } from "../../engine/errors.js";
import type { Lane, Lanes, LanesWatcher, TaskChannel } from "../../engine/lane.js";
import type { TaskStop } from "../../engine/outcome.js";
import { getErrorMessage } from "../../support/errors.js";
import type { Task } from "../../tasks/task.js";
import type { LaneReport } from "../protocol.js";
import type { RemoteContext } from "./context.js";
import { RemoteLane } from "./lane.js";
import { LeaseHandle } from "./lease.js";
import {
  ALL_LANES_BUSY_REASON,
  type ClusterStatus,
  formatServerUnreachable,
  formatVersionMismatch,
  getWaitReason,
} from "./wait-reason.js";
import type { WorkerRegistry } from "./worker-registry.js";

/** Prevents a task that crashes its host, for example by exhausting memory, from crashing every worker. */
const MAX_WORKER_LOSSES = 5;
/** Each waiting task has a request open on the server. */
const MAX_LABELED_WAITERS = 256;
const SHUTDOWN_TIMEOUT_MS = 5000;

/** The lanes of every worker that serves this project. */
export class RemoteLanes implements Lanes {
  private readonly leases = new Map<string, LeaseHandle>();
  private readonly activeLanes = new Map<number, RemoteLane>();
  private readonly lossCounts = new Map<string, number>();
  private readonly pendingReleases = new Set<Promise<unknown>>();
  private readonly events = new EventEmitter().setMaxListeners(0);
  private readonly closeController = new AbortController();
  private readonly reportPolling: Promise<void>;
  private watcher: LanesWatcher | undefined;
  private readonly sentNotices = new Set<string>();
  /** How many tasks wait for a worker with a label. */
  private labeledWaiterCount = 0;

  constructor(
    private readonly context: RemoteContext,
    private readonly workerRegistry: WorkerRegistry,
    /** The user's `--lanes`. */
    private readonly limit?: number,
  ) {
    setMaxListeners(0, this.closeController.signal);
    const report = async (entry: LaneReport): Promise<boolean> => this.leases.get(entry.lease)?.receive(entry) ?? false;
    this.reportPolling = context.temporal.pollQueue(
      { taskQueue: context.leaseOptions.replyTo, activities: { report } },
      this.closeController.signal,
    );
  }

  /** The lane count. It is at least 1, so that a task waits and reports why if there is no worker. */
  get size(): number {
    const workers = this.workerRegistry.workers.filter(({ version }) => version === this.context.version);
    const drainingLanes = [...this.activeLanes.values()].filter(
      ({ worker }) => !workers.some((entry) => entry.queue === worker.queue),
    );
    const laneCount = workers.reduce((sum, { lanes }) => sum + lanes, drainingLanes.length);
    return Math.max(1, Math.min(laneCount, this.limit ?? laneCount));
  }

  watch(watcher: LanesWatcher): void {
    this.watcher = watcher;
    void this.workerRegistry.poll(() => this.onRegistryUpdate(), this.closeController.signal);
  }

  async acquire(task: Task, channel: TaskChannel): Promise<Lane | undefined> {
    const waitController = new AbortController();
    const abortIfStopped = (): void =>
      void ((channel.signal.aborted || channel.getControlState().wrapUp) && waitController.abort());
    using cleanup = new DisposableStack();
    cleanup.defer(channel.onControlChange(abortIfStopped));
    cleanup.use(addAbortListener(channel.signal, abortIfStopped));
    cleanup.defer(this.reportWaitReason(task, channel));
    if (task.runsOn) {
      this.adjustLabeledWaiters(1);
      cleanup.defer(() => this.adjustLabeledWaiters(-1));
    }
    return await this.requestLane(task, waitController.signal);
  }

  release({ number }: Lane): void {
    const lane = this.activeLanes.get(number);
    this.activeLanes.delete(number);
    if (lane) this.releaseLease(lane.lease, lane.isWorkReceived);
    this.events.emit("release");
  }

  async close(): Promise<void> {
    // If the server is unreachable, workers detect the release by timeout.
    const withTimeout = (promise: Promise<unknown>): Promise<unknown> =>
      Promise.race([promise, sleep(SHUTDOWN_TIMEOUT_MS)]);
    await (this.workerRegistry.unreachableSince
      ? withTimeout(Promise.all(this.pendingReleases))
      : Promise.all(this.pendingReleases));
    this.closeController.abort();
    await Promise.allSettled([this.context.leaseStore.pruneRefs(), withTimeout(this.reportPolling)]);
  }

  private async requestLane(task: Task, signal: AbortSignal): Promise<Lane | undefined> {
    const stopped = once(signal, "abort").then(() => undefined);
    while (!signal.aborted) {
      const lease = new LeaseHandle(this.context, task);
      this.leases.set(lease.id, lease);
      const worker = await Promise.race([lease.granted, stopped]);
      // The dispatcher's concurrency excludes waiting labeled tasks, so `limit` is enforced here.
      while (worker && !signal.aborted && this.activeLanes.size >= (this.limit ?? Number.POSITIVE_INFINITY))
        await Promise.race([once(this.events, "release"), stopped]);
      if (worker && !signal.aborted) return this.createLane(task, lease, worker);
      this.releaseLease(lease, true);
      if (isServiceError(lease.holdError)) {
        const cause = getErrorMessage(lease.holdError.cause ?? lease.holdError);
        throw new TaskStopError(createHostFailure(`Temporal refused the request for a lane: ${cause}`));
      }
    }
    return undefined;
  }

  private createLane(task: Task, lease: LeaseHandle, worker: LaneReport["worker"]): Lane {
    let number = 1;
    while (this.activeLanes.has(number)) number++;
    const lane = new RemoteLane(number, lease, worker, this.context, () => this.recordWorkerLoss(task));
    this.activeLanes.set(number, lane);
    return lane;
  }

  private recordWorkerLoss({ id }: Task): TaskStop {
    const lossCount = (this.lossCounts.get(id) ?? 0) + 1;
    this.lossCounts.set(id, lossCount % MAX_WORKER_LOSSES);
    const reason = `Its worker was lost ${MAX_WORKER_LOSSES} times, and the task may be the cause. Its work is saved. To resume: orch retry ${id}`;
    return lossCount < MAX_WORKER_LOSSES ? { kind: "stopped" } : { kind: "blocked", reason };
  }

  private releaseLease(lease: LeaseHandle, isWorkReceived: boolean): void {
    const pendingRelease = lease.release(isWorkReceived).finally(() => {
      this.leases.delete(lease.id);
      this.pendingReleases.delete(pendingRelease);
    });
    this.pendingReleases.add(pendingRelease);
  }

  /** Keeps the task's reason for waiting up to date, until the returned function is called. */
  private reportWaitReason(task: Task, channel: TaskChannel): () => void {
    const { temporal, version } = this.context;
    let [lastReason, pollCount] = ["", 0];
    const update = (): void => {
      const status: ClusterStatus = {
        address: temporal.address,
        version,
        workers: this.workerRegistry.workers,
        isUnreachable: !!this.workerRegistry.unreachableSince,
      };
      const reason = getWaitReason(status, task.runsOn);
      // Ignore the first polls, because even a free lane takes time to accept the lease.
      if ((++pollCount < 3 && reason === ALL_LANES_BUSY_REASON && !lastReason) || reason === lastReason) return;
      lastReason = reason;
      channel.emit({ type: "task.stopped", state: "waiting", reason });
      if (reason !== ALL_LANES_BUSY_REASON) this.notifyOnce(reason);
    };
    update();
    this.events.on("look", update);
    return () => this.events.off("look", update);
  }

  private onRegistryUpdate(): void {
    const { temporal, version } = this.context;
    const unreachableMessage = formatServerUnreachable(temporal.address);
    if (this.workerRegistry.unreachableSince) this.notifyOnce(unreachableMessage);
    else if (this.sentNotices.delete(unreachableMessage)) this.watcher?.notify("The Temporal server is back.");
    const incompatibleWorkers = this.workerRegistry.workers.filter((workerInfo) => workerInfo.version !== version);
    if (incompatibleWorkers.length > 0) this.notifyOnce(formatVersionMismatch(incompatibleWorkers, version));
    this.events.emit("look");
    this.adjustLabeledWaiters(0);
  }

  private notifyOnce(text: string): void {
    if (!this.sentNotices.has(text)) this.watcher?.notify(text);
    this.sentNotices.add(text);
  }

  private adjustLabeledWaiters(delta: number): void {
    this.labeledWaiterCount += delta;
    // Deferred, because the dispatcher may still be starting this task.
    queueMicrotask(() => this.watcher?.resize(this.size, Math.min(this.labeledWaiterCount, MAX_LABELED_WAITERS)));
  }
}

/** Other hold errors, such as a timeout or a server restart, are retried. */
const isServiceError = (error: unknown): error is Error => error instanceof Error && error.name === "ServiceError";
