import { CheckpointExchange } from "../git/exchange.js";
import type { Repo } from "../git/repo.js";
import { getErrorMessage, InputError } from "../support/errors.js";
import { readManifest } from "../support/package.js";
import { connectTemporal } from "./connect.js";
import { TemporalClient } from "./temporal.js";

/** Temporal transports requests and reports, and a git remote transports code. */
export interface RemoteConnection {
  temporal: TemporalClient;
  exchange: CheckpointExchange;
  version: string;
}

/** Throws an `InputError` if the Temporal server at `address` or the git remote is unusable. */
export async function openRemoteConnection(repo: Repo, address: string): Promise<RemoteConnection> {
  const exchange = await CheckpointExchange.open(repo);
  const pushCheck = exchange.dryRunPush("rehearsal").catch((error) => {
    throw new InputError(
      `Code reaches other machines through the git remote ${exchange.remote}, and git cannot push to it without asking: ${getErrorMessage(error)}`,
    );
  });
  const [temporalConnection] = await Promise.all([connectTemporal(address, repo.env), pushCheck]);
  return { temporal: new TemporalClient(temporalConnection), exchange, version: readManifest().version };
}
