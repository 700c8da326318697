import { setTimeout as sleep } from "node:timers/promises";
import { getRegistryQueue, type WorkerInfo } from "../protocol.js";
import { createIdempotentOptions, type TemporalClient } from "../temporal.js";

const POLL_INTERVAL_MS = 2000;

/** Lists a project's workers, for the lane count and wait reasons. Temporal assigns the tasks. */
export class WorkerRegistry {
  /** The time of the first of the current consecutive poll failures. */
  unreachableSince: number | undefined;
  private listedWorkers: WorkerInfo[] = [];
  private readonly probes = new Map<string, { time: number; acceptsTasks: boolean }>();

  constructor(
    private readonly temporal: TemporalClient,
    private readonly project: string,
    private readonly timeout: number,
  ) {}

  /** The server lists a worker for minutes after its last poll, so one that has failed a probe is excluded. */
  get workers(): WorkerInfo[] {
    return this.listedWorkers.filter(({ queue }) => this.probes.get(queue)?.acceptsTasks ?? true);
  }

  async refresh(): Promise<void> {
    try {
      this.listedWorkers = (await this.temporal.listPollers(getRegistryQueue(this.project))).flatMap(parseWorkerInfo);
      this.unreachableSince = undefined;
    } catch {
      this.unreachableSince ??= Date.now();
    }
  }

  /** Refreshes until `signal` aborts. Temporal has no event for a worker that connects or disconnects. */
  async poll(onRefresh: () => void, signal: AbortSignal): Promise<void> {
    while (await sleep(POLL_INTERVAL_MS, true, { signal }).catch(() => false)) {
      await this.refresh();
      if (signal.aborted) return;
      if (!this.unreachableSince) for (const { queue } of this.listedWorkers) void this.probe(queue, signal);
      onRefresh();
    }
  }

  private async probe(taskQueue: string, signal: AbortSignal): Promise<void> {
    const lastProbe = this.probes.get(taskQueue) ?? { time: 0, acceptsTasks: true };
    if (Date.now() - lastProbe.time < this.timeout / 2) return;
    this.probes.set(taskQueue, lastProbe);
    lastProbe.time = Number.POSITIVE_INFINITY;
    lastProbe.acceptsTasks = await this.temporal
      .runActivity("probe", null, { taskQueue, ...createIdempotentOptions(this.timeout / 2) }, signal)
      .catch(() => false);
    lastProbe.time = Date.now();
  }
}

function parseWorkerInfo(identity: string): WorkerInfo[] {
  try {
    const workerInfo = JSON.parse(identity);
    return Number.isInteger(workerInfo.lanes) && Array.isArray(workerInfo.labels) ? [workerInfo] : [];
  } catch {
    return [];
  }
}
