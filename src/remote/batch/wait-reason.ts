import { formatList } from "../../support/text.js";
import type { WorkerInfo } from "../protocol.js";

export interface ClusterStatus {
  address: string;
  version: string;
  workers: readonly WorkerInfo[];
  isUnreachable: boolean;
}

export const ALL_LANES_BUSY_REASON = "Waiting for a free lane on a worker.";

export const formatServerUnreachable = (address: string): string =>
  `The Temporal server at ${address} does not answer. The batch resumes when it is reachable.`;

export const formatVersionMismatch = (workers: readonly WorkerInfo[], version: string): string =>
  `This batch runs Orchard ${version}, and gives no tasks to a worker with another version: ${formatList(workers.map((workerInfo) => `${workerInfo.machine} (${workerInfo.version})`))}. Install the same version on both.`;

/** Why a task has no lane yet. */
export function getWaitReason({ address, version, workers, isUnreachable }: ClusterStatus, label?: string): string {
  if (isUnreachable) return formatServerUnreachable(address);
  const matchingWorkers = workers.filter(({ labels }) => !label || labels.includes(label.toLowerCase()));
  if (matchingWorkers.some((workerInfo) => workerInfo.version === version)) return ALL_LANES_BUSY_REASON;
  if (matchingWorkers.length > 0) return formatVersionMismatch(matchingWorkers, version);
  const command = `orch worker --temporal ${address}${label ? ` --label ${label}` : ""}`;
  return `Waiting for a worker${label ? ` with the label ${label}` : ""}. Start one in a clone of this repository: ${command}`;
}
