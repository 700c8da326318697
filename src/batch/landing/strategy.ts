import type { LandingStrategy } from "../../engine/landing.js";
import type { TaskOutcome } from "../../engine/outcome.js";
import type { Repo } from "../../git/repo.js";
import type { JournalEvent } from "../../journal/events.js";
import type { Batch, TaskRecord } from "../../journal/state.js";
import type { Project } from "../../project/project.js";
import type { TaskSource } from "../../tasks/source.js";
import type { Task } from "../../tasks/task.js";
import type { RunRequest } from "../request.js";
import type { BranchState, CheckoutStatus } from "../start/start-branch.js";

/** The daemon's side of a strategy. These functions may be called only after the batch has started. */
export interface LandingCallbacks {
  getBatch(): Batch;
  recordNotice(text: string, taskId?: string): void;
  haltBatch(reason: string): void;
}

export interface LandingContext extends LandingCallbacks {
  project: Project;
  request: RunRequest;
  source: TaskSource;
}

/** The part of a start plan from which a strategy plans its target branch. */
export interface TargetRequest {
  request: RunRequest;
  source: TaskSource;
  checkout: CheckoutStatus;
  /** False if the user has left the branch or checkout that the batch started from. */
  isCheckoutCurrent: boolean;
  /** The batch that is resumed or running. */
  batch?: Batch;
  /** The batch whose branch and unfinished work a new batch inherits. */
  previousBatch?: Batch;
}

export interface TargetPlan {
  /** Undefined if a new branch must be created, or if the strategy has no local branch. */
  branch?: string;
  branchState?: BranchState;
}

export type LandingPlan = TargetRequest & TargetPlan;

export interface LandingStart {
  /** The value of `Batch.branch`. */
  branch: string;
  tip: string;
  events: JournalEvent[];
}

/** `repo` has the user's git identity. `sign` says whether commits must be signed. */
export interface CommitOptions {
  repo: Repo;
  sign: boolean;
}

/** Extends the engine's `LandingStrategy` with the members that only the start of a batch and the daemon call. */
export interface BatchLandingStrategy extends LandingStrategy {
  /** Returns `tasks`, with the states updated that `input.source` does not know yet, such as merged tasks. */
  syncBacklog(tasks: Task[], input: TargetRequest): Promise<Task[]>;
  /** Reads the branch that `tasks` will land on. Writes nothing. */
  planTarget(tasks: readonly Task[], input: TargetRequest): Promise<TargetPlan>;
  /** Returns the branches with which `orch dev` has reserved any of `tasks`, by task ID. */
  getReservations(tasks: Task[]): Promise<ReadonlyMap<string, string[]>>;
  /** Throws an InputError if a new batch may not start from `plan.checkout`. */
  validateCheckout(plan: LandingPlan, backlog: Task[]): void;
  /** Prepares the target for `tasks`. Must be called before `land` and `addTasks`. */
  startBatch(batchId: string, plan: LandingPlan, tasks: Task[], options: CommitOptions): Promise<LandingStart>;
  /** Updates the target of a running batch with the checkout's files for `tasks`. */
  addTasks(plan: LandingPlan, tasks: Task[], options: CommitOptions): Promise<void>;
  /** Whether resuming the batch retries `task` although no request names it. */
  shouldRetryOnResume(task: TaskRecord): boolean;
  /** Removes `taskIds` from any list of blocked tasks that outlives the batch. */
  unblockTasks(taskIds: string[]): void;
  handleOutcome(task: Task, outcome: TaskOutcome): void;
}
