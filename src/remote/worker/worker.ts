import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { HostContext } from "../../engine/lane/host-context.js";
import { EXCHANGE_REF_PREFIX } from "../../git/exchange.js";
import { deleteRefs, listRefs, updateRef } from "../../git/refs.js";
import { isInstalled } from "../../process/find-program.js";
import { type Activities, getLaneQueue, getRegistryQueue, type Lease, type WorkerInfo } from "../protocol.js";
import type { RemoteConnection } from "../remote-connection.js";
import { LeaseSession } from "./lease-session.js";
import { resolveWorkerSettings } from "./settings.js";
import { SlotPool } from "./slot-pool.js";

/** A label's queue may deliver a lease while other queues occupy every slot. After this timeout it is requeued. */
const SLOT_TIMEOUT_MS = 2000;
const [HEALTH_CHECK_INTERVAL_MS, SHUTDOWN_TIMEOUT_MS] = [5000, 10_000];
/** Retains the latest fetched commit, so that later fetches are incremental. */
const LATEST_REF = `${EXCHANGE_REF_PREFIX}/latest`;

/** Offers this machine's lanes to the batches of one project. */
export class Worker {
  readonly workerInfo: WorkerInfo;
  servedCount = 0;
  private readonly sessions = new Map<string, LeaseSession>();
  private readonly pendingLeases = new Set<Promise<void>>();
  private readonly slots: SlotPool;
  private readonly drainController = new AbortController();

  constructor(
    private readonly host: HostContext,
    private readonly connection: RemoteConnection,
    workerInfo: Pick<WorkerInfo, "machine" | "lanes" | "labels">,
    private readonly log: (text: string) => void,
  ) {
    this.workerInfo = {
      ...workerInfo,
      version: connection.version,
      queue: `orch/${connection.exchange.project}/worker/${randomUUID()}`,
    };
    this.slots = new SlotPool(host, workerInfo.lanes);
    setMaxListeners(0, this.drainController.signal);
  }

  /** Resolves when the worker has drained. */
  async run(): Promise<void> {
    const { temporal, exchange, version } = this.connection;
    const { queue, lanes, labels } = this.workerInfo;
    const [closeController, drainSignal] = [new AbortController(), this.drainController.signal];
    const { hold, ...workerActivities } = this.createActivities();
    const commonOptions = {
      identity: JSON.stringify(this.workerInfo),
      maxConcurrentActivityTaskPolls: Math.min(lanes, 4),
    };
    const pollQueue = (
      taskQueue: string,
      activities: object,
      concurrency: number,
      signal: AbortSignal,
    ): Promise<void> =>
      temporal.pollQueue(
        { ...commonOptions, taskQueue, activities, maxConcurrentActivityTaskExecutions: concurrency },
        signal,
      );
    const queues = [
      pollQueue(getRegistryQueue(exchange.project), { probe: workerActivities.probe }, lanes, drainSignal),
      ...[undefined, ...labels].map((label) =>
        pollQueue(getLaneQueue(exchange.project, version, label), { hold }, lanes, drainSignal),
      ),
    ];
    const workerQueue = pollQueue(queue, workerActivities, 4 * lanes + 4, closeController.signal);
    await this.watchServer(drainSignal);
    while (this.pendingLeases.size > 0) await Promise.allSettled(this.pendingLeases);
    closeController.abort();
    // SDK shutdown hangs while the server is unreachable.
    await Promise.race([Promise.all([...queues, workerQueue]), sleep(SHUTDOWN_TIMEOUT_MS, undefined, { ref: false })]);
    await Promise.all([this.slots.close(), deleteRefs(this.host.repo, [LATEST_REF])]);
  }

  /** Stops accepting leases. With `now`, running tasks are also stopped, saved and returned to their batch. */
  drain({ now = false } = {}): void {
    this.drainController.abort();
    if (now) for (const session of this.sessions.values()) session.stop();
  }

  private createActivities(): Omit<Activities, "report"> {
    const { temporal } = this.connection;
    return {
      hold: (lease) => {
        const pendingLease = temporal.withHeartbeat((revocationSignal) => this.serveLease(lease, revocationSignal));
        this.pendingLeases.add(pendingLease);
        return pendingLease.finally(() => this.pendingLeases.delete(pendingLease));
      },
      call: (call) =>
        temporal.withHeartbeat(
          async () =>
            this.sessions.get(call.controlState.lease)?.call(call) ?? { result: { kind: "stopped" }, reports: [] },
        ),
      steer: async (controlState) => void this.sessions.get(controlState.lease)?.updateControl(controlState),
      release: async ({ lease, isWorkReceived }) => {
        this.sessions.get(lease)?.stop({ isWorkReceived });
        await this.sessions.get(lease)?.waitUntilStopped();
      },
      probe: async () => !this.drainController.signal.aborted,
    };
  }

  private async serveLease(lease: Lease, revocationSignal: AbortSignal): Promise<void> {
    const slot = await this.slots.acquire(lease.replyTo, SLOT_TIMEOUT_MS);
    if (!slot) return;
    if (this.drainController.signal.aborted) return this.slots.release(slot);
    slot.host.settings = resolveWorkerSettings(lease, (name) => isInstalled(name, this.host.repo.env));
    const { queue, machine } = this.workerInfo;
    const session = new LeaseSession(lease, slot, this.connection, { queue, machine }, this.drainController.signal);
    this.sessions.set(lease.id, session);
    revocationSignal.addEventListener("abort", () => session.stop({ isRevoked: true }));
    this.log(`▸ ${lease.task}  (lane ${slot.lane.number})`);
    await session.waitUntilStopped();
    this.sessions.delete(lease.id);
    this.slots.release(slot);
    this.servedCount++;
    const retainedRef = await this.deleteLeaseRefs(lease, session.isWorkReceived).catch(() => undefined);
    this.log(
      `· ${lease.task} has left${retainedRef ? `. The batch may not have all its work, which is kept in ${retainedRef}` : ""}`,
    );
  }

  /** Deletes a lease's local refs, except those that may be the only copy of work. Returns the last retained ref. */
  private async deleteLeaseRefs({ id }: Lease, isWorkReceived: boolean): Promise<string | undefined> {
    const { repo } = this.host;
    const refs = await listRefs(repo, `${EXCHANGE_REF_PREFIX}/${id}/`);
    const obsoleteRefs = refs.filter(({ name }) => (isWorkReceived ? /\/\d+-(in|work)$/ : /\/\d+-in$/).test(name));
    const latest = obsoleteRefs.findLast(({ name }) => name.endsWith("-in"));
    if (latest) await updateRef(repo, LATEST_REF, latest.commit);
    if (obsoleteRefs.length > 0)
      await deleteRefs(
        repo,
        obsoleteRefs.map(({ name }) => name),
      );
    return refs.findLast((ref) => !obsoleteRefs.includes(ref))?.name;
  }

  /** Logs each change in the server's reachability until `signal` aborts. */
  private async watchServer(signal: AbortSignal): Promise<void> {
    const { temporal } = this.connection;
    for (let wasUnreachable = false; await sleep(HEALTH_CHECK_INTERVAL_MS, true, { signal }).catch(() => false);) {
      const isUnreachable = !(await temporal.listPollers(this.workerInfo.queue).catch(() => undefined));
      if (isUnreachable !== wasUnreachable)
        this.log(
          `The Temporal server at ${temporal.address} ${isUnreachable ? "does not answer. Waiting for it" : "is back"}.`,
        );
      wasUnreachable = isUnreachable;
    }
  }
}
