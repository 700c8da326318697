import type { LandingRequest } from "../../engine/landing.js";
import type { LandedOutcome, ReworkOutcome, TaskStop } from "../../engine/outcome.js";
import type { Repo } from "../../git/repo.js";
import type { VerifyRecord } from "../../journal/events.js";
import type { Batch } from "../../journal/state.js";
import type { Mask } from "../../support/secrets.js";
import type { TaskSource } from "../../tasks/source.js";
import type { Task } from "../../tasks/task.js";
import type { PullRequestStateStore } from "./state-store.js";
import type { CheckTimeouts } from "./timeouts.js";
import type { Upstream } from "./upstream.js";

/** The daemon's input to the pull-request strategy. */
export interface LandingOptions {
  repo: Repo;
  source: TaskSource;
  /** `branch` replaces the generated task branch. With `loop`, blocked tasks are stored for later runs. */
  request: { branch?: string; loop?: boolean };
  /** The names of all task sources. */
  sourceNames: readonly string[];
  /** Reads the tasks of `source` from the task files under `root`. */
  readTasks(root: string): Promise<Task[]>;
  getBatch(): Batch;
  recordNotice(text: string, id?: string): void;
  haltBatch(reason: string): void;
}

/** The state that all tasks share. */
export interface PullRequestContext extends LandingOptions, Upstream {
  mask: Mask;
  timeouts: CheckTimeouts;
  sign: boolean;
  /** The directory with a state file for each task. */
  stateDirectory: string;
}

/** The state for landing one task. */
export interface PullRequestTaskContext extends PullRequestContext {
  landingRequest: LandingRequest;
  stateStore: PullRequestStateStore;
  branch: string;
  /** The trees that verify has passed. */
  verifiedTrees: Map<string, VerifyRecord["result"]>;
  /** When each head was first seen in the pull request. */
  firstSeenTimes: Map<string, number>;
}

/** The work on the default branch's tip, and the tree that merging it must give. */
export interface VerifiedCandidate {
  kind: "verified";
  commit: string;
  parent: string;
  tree: string;
  result: VerifyRecord["result"];
}

export type LandingResult = LandedOutcome | ReworkOutcome | TaskStop;

/** A branch moved, so the work must be restacked. `behind`: the host requires the default branch to be merged in. */
export interface RetryResult {
  kind: "again";
  behind?: boolean;
}

/** Nothing is pushed or merged once the loop has halted, at whichever task. */
export const shouldAbort = ({ landingRequest, getBatch }: PullRequestTaskContext): boolean =>
  landingRequest.signal.aborted || getBatch().pause?.cause === "halt";

/** The pull request stays open, and the next run looks at it again. */
export const createLeftOpenStop = (url: string, reason: string): TaskStop => ({
  kind: "blocked",
  gate: "pull-request",
  reason: `${url} is left open: ${reason}.`,
});
