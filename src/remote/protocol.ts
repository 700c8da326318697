import type {
  IterationRequest,
  LaneEvent,
  ResolveConflictRequest,
  ResolveResult,
  VerifyRequest,
  VerifyResult,
  WorkResult,
} from "../engine/lane.js";
import type { TaskStop } from "../engine/outcome.js";
import type { Settings } from "../engine/settings.js";
import type { TranscriptLine } from "../journal/store.js";

/** The messages between a batch and its workers. Each is a Temporal activity. */
export interface Activities {
  /** Any worker with a free lane accepts it. It runs for the duration of the lease. */
  hold(lease: Lease): Promise<void>;
  /** These four go to one worker's own queue. */
  call(call: LaneCall): Promise<CallResponse>;
  steer(controlState: ControlState): Promise<void>;
  /** Resolves when the lane's work is saved and pushed. `isWorkReceived` means that the batch has all of it. */
  release(request: { lease: string; isWorkReceived: boolean }): Promise<void>;
  /** False from a worker that is draining. */
  probe(input: null): Promise<boolean>;
  /** Sent to the batch, which returns false if it has revoked the lease. */
  report(report: LaneReport): Promise<boolean>;
}

/** A worker's poller identity on the registry queue. Every Orchard version must be able to parse it. */
export interface WorkerInfo {
  queue: string;
  machine: string;
  lanes: number;
  labels: string[];
  version: string;
}

export interface Lease {
  /** Also the prefix of the lease's refs on the git remote. */
  id: string;
  task: string;
  /** Encrypts the work that is transferred through the git remote. */
  key: string;
  /** The batch's own queue. */
  replyTo: string;
  settings: Settings;
  /** The roles with no configured agent, for which the worker selects an installed one. */
  autoDetectedRoles: (keyof Settings["agents"])[];
  /** Milliseconds without a message after which each side considers the other lost. */
  timeout: number;
}

export type LaneRequest =
  | { kind: "work"; input: IterationRequest }
  | { kind: "verify"; input: VerifyRequest }
  | { kind: "resolve"; input: ResolveConflictRequest };

export type LaneResult = WorkResult | VerifyResult | ResolveResult | TaskStop;

/** `carrier` contains the commit that `input` starts from. */
export type LaneCall = LaneRequest & { carrier: string; controlState: ControlState };

/** The complete control state of one call. Only the highest `version` applies. */
export interface ControlState {
  lease: string;
  call: number;
  version: number;
  messages: string[];
  /** The number of this call's messages that the batch knows were delivered. `messages` holds the later ones. */
  deliveredCount: number;
  wrapUp: boolean;
  stop: boolean;
}

export type ReportItem = { event: LaneEvent } | { line: TranscriptLine } | { output: string };

export interface LaneReport {
  lease: string;
  worker: Pick<WorkerInfo, "queue" | "machine">;
  /** A sequence number for deduplication. */
  number: number;
  /** The carriers of the commits that `items` refer to, by ref. */
  fetch: Record<string, string>;
  items: ReportItem[];
}

export interface CallResponse {
  result: LaneResult;
  /** The reports that were unsent when the call ended. */
  reports: LaneReport[];
}

/** Receives no activities. Workers poll it for discovery, even at full capacity or with another version. */
export const getRegistryQueue = (project: string): string => `orch/${project}/workers`;

export const getLaneQueue = (project: string, version: string, label?: string): string =>
  `orch/${project}/${version}/lanes${label ? `/${label.toLowerCase()}` : ""}`;

/** A call has a ref for the commit that it starts from, one for its checkpoints, and one for its result. */
export const getCallRef = (lease: string, call: number, part: "in" | "work" | "out"): string =>
  `${lease}/${call}-${part}`;
