import type { Client, Connection } from "@temporalio/client";
import type { NativeConnection } from "@temporalio/worker";
import { getErrorMessage, InputError } from "../support/errors.js";
import { loadSdk, type TemporalSdk } from "./sdk.js";

export interface TemporalConnection {
  sdk: TemporalSdk;
  address: string;
  namespace: string;
  connection: Connection;
  client: Client;
  /** For polling. */
  nativeConnection: NativeConnection;
}

const CONNECT_TIMEOUT_MS = 15_000;

/** The namespace, TLS and API key come from Temporal's own variables and temporal.toml. */
export async function connectTemporal(address: string, env: NodeJS.ProcessEnv): Promise<TemporalConnection> {
  if (!/^(\[[\da-f:]+\]|[\w.-]+):\d{1,5}$/i.test(address))
    throw new InputError(`The Temporal server is given as "${address}". Write HOST:PORT, such as localhost:7233.`);
  const sdk = loadSdk();
  try {
    return await openConnection(sdk, address, env);
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(
      `The Temporal server at ${address} cannot be used: ${getErrorMessage((error as Error).cause ?? error)}\n  Check the address and the TEMPORAL_ variables. To start a server on this machine: temporal server start-dev`,
    );
  }
}

async function openConnection(sdk: TemporalSdk, address: string, env: NodeJS.ProcessEnv): Promise<TemporalConnection> {
  const { namespace = "default", connectionOptions } = sdk.envconfig.loadClientConnectConfig({
    overrideEnvVars: env as Record<string, string>,
  });
  const options = { ...connectionOptions, address };
  const connection = sdk.client.Connection.lazy({
    ...options,
    metadata: { ...options.metadata, "temporal-namespace": namespace },
    // Disable the SDK's retries. Callers retry, so that they can report an unreachable server.
    interceptors: [],
    channelArgs: { "grpc.max_reconnect_backoff_ms": 2000 },
  });
  const { namespaceInfo } = await connection.withDeadline(Date.now() + CONNECT_TIMEOUT_MS, () =>
    connection.workflowService.describeNamespace({ namespace }),
  );
  if (!namespaceInfo?.capabilities?.standaloneActivities) {
    throw new InputError(
      `The Temporal server at ${address} does not offer standalone activities in the namespace ${namespace}. Orchard needs server 1.31 or later, with activity.enableStandalone set in its dynamic config.`,
    );
  }
  sdk.worker.Runtime.install({
    shutdownSignals: [],
    logger: new sdk.worker.DefaultLogger("ERROR", () => {}),
    telemetryOptions: { logging: { filter: { core: "ERROR", other: "ERROR" }, forward: {} } },
  });
  const nativeConnection = await sdk.worker.NativeConnection.connect(options);
  return {
    sdk,
    address,
    namespace,
    connection,
    nativeConnection,
    client: new sdk.client.Client({ connection, namespace }),
  };
}
