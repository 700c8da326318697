import type { ControlCommand } from "../engine/batch/control-commands.js";
import type { Problem } from "../support/errors.js";
import type { RunRequest } from "./request.js";

/** A frontend's message to the daemon, at its start or over its socket. Without `order`, it runs `request.targets`. */
export interface DaemonRequest {
  request: RunRequest;
  order?: ControlCommand;
}

export interface AcceptedResponse {
  kind: "accepted";
  /** Missing when there was nothing to do, and no batch was started. */
  batch?: string;
  /** The tasks that the caller waits for. */
  asked: string[];
  notes: string[];
  /** The caller shows the journal entries from this time on, in epoch milliseconds. */
  since: number;
}

export type DaemonResponse =
  | AcceptedResponse
  /** Another process holds the lock, or this one is exiting. */
  | { kind: "busy" }
  | { kind: "refused"; message: string; problems?: Problem[]; dirty?: boolean };
