import type { Checkpoint } from "../git/checkpoint.js";
import type { Gate, ReviewRecord, TaskEvent, VerifyRecord } from "../journal/events.js";
import type { TranscriptLine } from "../journal/store.js";
import type { Task } from "../tasks/task.js";
import type { ReworkOutcome, TaskStop } from "./outcome.js";

/**
 * Executes and checks tasks. Requests and results are JSON-serializable and code is transferred as commits, so a
 * lane can be local or remote. Calls are independent, and each saves all work before it returns.
 */
export interface Lane {
  readonly number: number;
  readonly machine?: string;
  /** One iteration of the worker and, if that ends in a claim, the gates before verify. */
  work(request: IterationRequest, channel: TaskChannel): Promise<WorkResult>;
  verify(request: VerifyRequest, channel: TaskChannel): Promise<VerifyResult>;
  resolve(request: ResolveConflictRequest, channel: TaskChannel): Promise<ResolveResult>;
}

export interface Lanes {
  /** The dispatcher never holds more than `settings.lanes` at once. Undefined if the task is stopped while it waits. */
  acquire(task: Task, channel: TaskChannel): Promise<Lane | undefined>;
  release(lane: Lane): void;
  /** A prewarming hint: `listNextTasks` returns the tasks that are likely to start next, at or near `tip`. */
  prewarm?(listNextTasks: () => readonly Task[], tip: string): void;
  /** Implemented if the lane count can change while the batch runs. */
  watch?(watcher: LanesWatcher): void;
  close(): Promise<void>;
}

export interface LanesWatcher {
  /** `extraConcurrency` counts the tasks that wait for a labeled worker, which must not block other tasks. */
  resize(lanes: number, extraConcurrency: number): void;
  notify(text: string): void;
}

type WithoutId<Event> = Event extends unknown ? Omit<Event, "id"> : never;
export type LaneEvent = WithoutId<TaskEvent> | { type: "notice"; text: string };

/** The bidirectional channel between a running task and its batch. */
export interface TaskChannel {
  /** Aborted when the task must stop and save immediately. */
  signal: AbortSignal;
  emit(event: LaneEvent): void;
  writeTranscript(line: TranscriptLine): void;
  /** Appends the output of setup, hooks and verify to the task's log. */
  writeOutput(text: string): void;
  /** `messages` stay until `task.heard` is emitted for them. */
  getControlState(): { messages: string[]; wrapUp: boolean };
  /** Returns a function that unsubscribes `listener`. */
  onControlChange(listener: () => void): () => void;
}

export interface IterationRequest {
  task: Task;
  /** The git ref for checkpoints. */
  ref: string;
  from: Checkpoint;
  /** The task's files before any worker touched them. */
  original: { prompt: string; status?: string };
  /** Files of the task's source, which only the engine may change. */
  sourceFiles: string[];
  iteration: number;
  brief?: string;
  /** The feedback of the gate that rejected the previous claim. */
  feedback?: string;
  /** Why the last iteration ended with no claim. */
  note?: string;
  reviews: ReviewRecord[];
  /** Non-empty if the user has accepted the work: no worker runs, and these gates are skipped. */
  waived: Gate[];
}

export interface ClaimedResult {
  kind: "claimed";
  /** The commit to land, with the task marked done and excluded changes reverted. */
  commit: string;
  /** The test files whose removal a reviewer has approved by name. */
  approvedRemovals: string[];
  /** The ignored files that the worker wrote, which verify will not see. */
  ignoredPaths: string[];
}

export interface UnfinishedResult {
  kind: "unfinished";
  progressed: boolean;
  note: string;
}

export const PENDING_MESSAGE_RESULT: UnfinishedResult = {
  kind: "unfinished",
  progressed: true,
  note: "the user has sent a message.",
};

export type WorkResult = (ClaimedResult | UnfinishedResult | ReworkOutcome | TaskStop) & { work: Checkpoint };

export interface VerifyRequest {
  commit: string;
  commands: { setup: string | null; verify: string };
  /** What the commit is, for the log. */
  label: string;
}

export type VerifyResult = { kind: "verified"; verify: VerifyRecord } | TaskStop;

export interface ResolveConflictRequest {
  task?: Task;
  /** The merge, with conflict markers in `files`, as work on the first side. */
  merge: Checkpoint;
  files: string[];
  /** The second side. It is a parent of the merge, so it reaches other machines with it. */
  theirs: string;
  /** The purpose of each side's change. */
  intent: { ours: string; theirs: string };
}

export type ResolveResult = { kind: "resolved"; commit: string } | { kind: "unresolved"; reason: string } | TaskStop;

/** A channel that discards all output, for commands that belong to no task. */
export function createNullChannel(signal: AbortSignal): TaskChannel {
  const noop = (): void => {};
  return {
    signal,
    emit: noop,
    writeTranscript: noop,
    writeOutput: noop,
    getControlState: () => ({ messages: [], wrapUp: false }),
    onControlChange: () => noop,
  };
}
