/** Incremented, with a migration, whenever a released journal would no longer reduce to the same state. */
export const JOURNAL_VERSION = 1;

/** Where a batch lands its tasks: on a local orch branch, or through pull requests. */
export type LandingKind = "branch" | "pull-request";
export type TaskState = "waiting" | "running" | "landing" | "done" | "blocked" | "failed" | "skipped";
export type BatchState = "running" | "paused" | "interrupted" | "finished" | "aborted";
/** What a task's lane is doing. In `queue` it waits for the tasks ahead of it to land, or for a pull request. */
export type Phase = "setup" | "work" | "review" | "verify" | "merge" | "queue";
/** What refused a task, so that `accept` knows what it waives. `checkout` occurs only in stored journals. */
export type Gate =
  | "claim"
  | "scan"
  | "hook"
  | "review"
  | "verify"
  | "verify-script"
  | "test-removal"
  | "red-base"
  | "checkout"
  | "pull-request";

export interface UsageTotals {
  input: number;
  cached: number;
  output: number;
  cost: number;
}

export interface TaskDescriptor {
  id: string;
  title: string;
  dir: string;
  size: "S" | "M" | "L";
  /** Hard dependencies that were not done when the task joined the batch. */
  dependsOn: string[];
  /** Soft dependencies in the batch. */
  after: string[];
  /** The expected time in a lane, in milliseconds. */
  estimate: number;
}

export interface StepProgress {
  name: string;
  ticked: number;
  boxes: number;
}

export interface ReviewRecord {
  type: "plan" | "code" | "tests" | "criteria" | "design" | "browser";
  /** A step's number, or "final". */
  step: string;
  verdict: "APPROVE" | "REVISE";
  /** Relative to the task's folder. */
  file: string;
  text: string;
  /** A digest of the diff that was reviewed. */
  covers?: string;
}

export interface VerifyRecord {
  /** `flaky` failed once and then passed. `none`: there is no verify command. `accepted`: the user waived it.
   * `earlier`: the task was done outside this batch. */
  result: "passed" | "flaky" | "failed" | "none" | "accepted" | "earlier";
  milliseconds: number;
  /** What failed, trimmed. The whole output is in the task's verify log. */
  output?: string;
}

export type PauseCause = "user" | "limit" | "outage" | "login" | "credit" | "install" | "machine" | "budget" | "halt";

export type BatchEvent =
  | {
      type: "batch.started";
      version: number;
      id: string;
      branch: string;
      /** Missing in journals of version 0.1.0, for which the reducer derives it from `branch`. */
      landing?: LandingKind;
      /** Null on a detached HEAD. */
      workingBranch: string | null;
      checkout: string;
      /** The source, with its tag where it has one. IDs mean something only within it. */
      backlog: string;
      base: string;
      lanes: number;
      verify: string | null;
    }
  | { type: "batch.resumed"; lanes: number; verify: string | null }
  /** Workers on other machines have joined or left. */
  | { type: "batch.resized"; lanes: number }
  /** With `until`, the batch resumes automatically at that time. */
  | { type: "batch.paused"; cause: PauseCause; reason: string; until?: number }
  | { type: "batch.ended"; state: "finished" | "aborted" }
  | { type: "batch.integrated"; commit: string; into: string }
  /** The source has been told which tasks reached the user's branch. */
  | { type: "batch.reported" }
  | { type: "tasks.added"; tasks: TaskDescriptor[] }
  | { type: "notice"; text: string; id?: string };

export type TaskEvent = { id: string } & (
  | { type: "task.started"; lane: number; machine?: string }
  | { type: "task.phase"; phase: Phase }
  | { type: "task.iteration" }
  /** An iteration ended with no claim. */
  | { type: "task.unfinished"; progressed: boolean }
  | { type: "task.progress"; steps: StepProgress[] }
  | { type: "task.checkpoint"; commit: string; base: string; step?: string }
  | { type: "task.reviewed"; review: ReviewRecord }
  | { type: "task.verified"; verify: VerifyRecord }
  | { type: "task.merged"; files: string[]; by: "agent" | "lockfile"; resolved: boolean }
  | { type: "task.spent"; role: string; spend: UsageTotals }
  /** A gate sent the task back to its worker. */
  | { type: "task.rework"; gate: Gate | "conflict"; feedback: string }
  | { type: "task.message"; text: string }
  /** The worker has been given the oldest `count` messages. */
  | { type: "task.heard"; count: number }
  /** `marked`: the task's source marks it as blocked or skipped. */
  | {
      type: "task.stopped";
      state: "waiting" | "blocked" | "failed" | "skipped";
      reason: string;
      gate?: Gate;
      marked?: boolean;
      /** The user has taken the task over. If missing, as in journals of version 0.1.0, it is derived from `reason`. */
      takenOver?: boolean;
    }
  /** A new attempt, with reset limits. `waive` is the gate that the user overrode. `returned`: from a takeover. */
  | { type: "task.retried"; waive?: Gate; fresh?: boolean; returned?: boolean }
  | { type: "task.landed"; commit: string; verify: VerifyRecord["result"]; url?: string }
);

export type JournalEvent = BatchEvent | TaskEvent;
/** A line of the journal. `at` is in epoch milliseconds. */
export type JournalEntry = JournalEvent & { at: number };
