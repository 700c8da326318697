import type { CheckpointExchange } from "../../git/exchange.js";
import type { Repo } from "../../git/repo.js";
import type { Lease } from "../protocol.js";
import type { TemporalClient } from "../temporal.js";
import type { LeaseStore } from "./lease-store.js";

/** The dependencies shared by a batch's remote lanes. */
export interface RemoteContext {
  repo: Repo;
  temporal: TemporalClient;
  exchange: CheckpointExchange;
  leaseStore: LeaseStore;
  version: string;
  leaseOptions: Omit<Lease, "id" | "task" | "key">;
}
