import { randomUUID } from "node:crypto";
import { addAbortListener } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { ActivityOptions } from "@temporalio/client";
import type { WorkerOptions } from "@temporalio/worker";
import type { TemporalConnection } from "./connect.js";
import type { Activities } from "./protocol.js";

/** gRPC codes: CANCELLED, UNKNOWN, DEADLINE_EXCEEDED, RESOURCE_EXHAUSTED, ABORTED, INTERNAL and UNAVAILABLE. */
const TRANSIENT_STATUS_CODES = [1, 2, 4, 8, 10, 13, 14];
const [RETRY_DELAY_MS, RPC_TIMEOUT_MS] = [500, 10_000];
const ACTIVITY_QUEUE_TYPE = 2;

/** For a long-running activity with a heartbeat. Temporal does not retry it; the batch requeues the task. */
export const createHeartbeatOptions = (timeoutMs: number): Partial<ActivityOptions> => ({
  startToCloseTimeout: "365 days",
  heartbeatTimeout: timeoutMs,
  retry: { maximumAttempts: 1 },
});

/** For a short, idempotent activity. */
export const createIdempotentOptions = (timeoutMs: number): Partial<ActivityOptions> => ({
  scheduleToCloseTimeout: timeoutMs,
  startToCloseTimeout: timeoutMs / 2,
  retry: { initialInterval: 200 },
});

/** Orchard's activities on one Temporal server. */
export class TemporalClient {
  readonly address: string;

  constructor(private readonly server: TemporalConnection) {
    this.address = server.address;
  }

  /** Runs the activity `name`, retrying transient errors until `signal` aborts, and then deletes its record. */
  async runActivity<Name extends keyof Activities>(
    name: Name,
    input: Parameters<Activities[Name]>[0],
    options: Partial<ActivityOptions> & { taskQueue: string },
    signal: AbortSignal,
  ): Promise<Awaited<ReturnType<Activities[Name]>>> {
    const { client, sdk } = this.server;
    const id = options.id ?? `${name}-${randomUUID()}`;
    const start = (): Promise<unknown> =>
      client.activity.start(name, { ...options, id, args: [input], idReusePolicy: "REJECT_DUPLICATE" });
    try {
      await this.retryTransient(start, signal).catch((error) => {
        if (!(error instanceof sdk.client.ActivityExecutionAlreadyStartedError)) throw error;
      });
      return await this.retryTransient(() => client.activity.getHandle(id).result(), signal);
    } finally {
      void this.deleteActivity(id);
    }
  }

  /** A worker that still runs `activityId` is cancelled at its next heartbeat, and its result is rejected. */
  async deleteActivity(activityId: string): Promise<void> {
    const { connection, namespace } = this.server;
    await this.withDeadline(() => connection.workflowService.deleteActivityExecution({ namespace, activityId })).catch(
      () => {},
    );
  }

  /** The identities that have polled the queue `name` in the last few minutes. */
  async listPollers(name: string): Promise<string[]> {
    const { connection, namespace } = this.server;
    const { pollers } = await this.withDeadline(() =>
      connection.workflowService.describeTaskQueue({
        namespace,
        taskQueue: { name },
        taskQueueType: ACTIVITY_QUEUE_TYPE,
      }),
    );
    return pollers.map(({ identity }) => identity ?? "");
  }

  /** Polls `options.taskQueue` until `signal` aborts, and resolves when the accepted activities have ended. */
  async pollQueue(options: WorkerOptions & { activities: Partial<Activities> }, signal: AbortSignal): Promise<void> {
    const { sdk, nativeConnection, namespace } = this.server;
    const defaults = { maxHeartbeatThrottleInterval: 1000, shutdownGraceTime: "20 days" } as const;
    const runWorker = async (): Promise<void> => {
      const worker = await sdk.worker.Worker.create({
        connection: nativeConnection,
        namespace,
        ...defaults,
        ...options,
      });
      const stop = (): void => void (worker.getState() === "RUNNING" && worker.shutdown());
      const running = worker.run();
      if (signal.aborted) stop();
      signal.addEventListener("abort", stop);
      await running.finally(() => signal.removeEventListener("abort", stop));
    };
    // The SDK worker exits on some transient server errors, so it is restarted.
    while (!signal.aborted) await runWorker().catch(() => sleep(RETRY_DELAY_MS));
  }

  /** Sends heartbeats for the current activity while `action` runs, and passes it the cancellation signal. */
  async withHeartbeat<T>(action: (cancellationSignal: AbortSignal) => Promise<T>): Promise<T> {
    const context = this.server.sdk.activity.Context.current();
    using _timer = setInterval(() => context.heartbeat(), (context.info.heartbeatTimeoutMs ?? RPC_TIMEOUT_MS) / 4);
    return await action(context.cancellationSignal);
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.server.connection.close(), this.server.nativeConnection.close()]);
  }

  private async withDeadline<T>(call: () => Promise<T>): Promise<T> {
    return this.server.connection.withDeadline(Date.now() + RPC_TIMEOUT_MS, call);
  }

  private async retryTransient<T>(call: () => Promise<T>, signal: AbortSignal): Promise<T> {
    for (; ; await sleep(RETRY_DELAY_MS, undefined, { signal })) {
      signal.throwIfAborted();
      // The SDK leaves a listener on the signal of each call, so each gets a signal of its own.
      const attempt = new AbortController();
      using _listener = addAbortListener(signal, () => attempt.abort());
      try {
        return await this.server.connection.withAbortSignal(attempt.signal, call);
      } catch (error) {
        if (!TRANSIENT_STATUS_CODES.includes((error as { cause?: { code?: number } }).cause?.code ?? 0)) throw error;
      }
    }
  }
}
