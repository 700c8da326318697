import { randomUUID } from "node:crypto";
import type { HostContext } from "../../engine/lane/host-context.js";
import type { Lanes } from "../../engine/lane.js";
import type { Lease } from "../protocol.js";
import { openRemoteConnection } from "../remote-connection.js";
import { createIdempotentOptions } from "../temporal.js";
import type { RemoteContext } from "./context.js";
import { RemoteLanes } from "./lanes.js";
import { LeaseStore, type OpenLease } from "./lease-store.js";
import { WorkerRegistry } from "./worker-registry.js";

export interface RemoteOptions extends Pick<Lease, "autoDetectedRoles" | "timeout"> {
  address: string;
  /** The maximum lane count. The default is the total of all workers. */
  limit?: number;
}

export async function openRemoteLanes({ repo, settings }: HostContext, options: RemoteOptions): Promise<Lanes> {
  const { address, limit, autoDetectedRoles, timeout } = options;
  const connection = await openRemoteConnection(repo, address);
  const leaseOptions = {
    replyTo: `orch/${connection.exchange.project}/batch/${randomUUID()}`,
    settings,
    autoDetectedRoles,
    timeout,
  };
  const context: RemoteContext = {
    ...connection,
    repo,
    leaseOptions,
    leaseStore: new LeaseStore(repo, connection.exchange),
  };
  const workerRegistry = new WorkerRegistry(connection.temporal, connection.exchange.project, timeout);
  await Promise.all([
    workerRegistry.refresh(),
    ...context.leaseStore.listOpenLeases().map((lease) => recoverLease(context, lease)),
  ]);
  const lanes = new RemoteLanes(context, workerRegistry, limit);
  settings.lanes = lanes.size;
  return lanes;
}

/** Releases a lease that a killed batch left open, and recovers its last pushed checkpoint. */
async function recoverLease(
  { temporal, leaseStore, leaseOptions }: RemoteContext,
  { id, worker, trail: checkpointSource }: OpenLease,
): Promise<void> {
  if (worker) {
    const options = {
      taskQueue: worker,
      ...createIdempotentOptions(4 * leaseOptions.timeout),
      scheduleToStartTimeout: leaseOptions.timeout / 2,
    };
    await temporal
      .runActivity(
        "release",
        { lease: id, isWorkReceived: false },
        options,
        AbortSignal.timeout(4 * leaseOptions.timeout),
      )
      .catch(() => {});
  }
  await temporal.deleteActivity(id);
  if (checkpointSource) await leaseStore.recoverCheckpoint(checkpointSource);
  await leaseStore.close(id);
}
