import type {
  BatchState,
  Gate,
  LandingKind,
  PauseCause,
  Phase,
  ReviewRecord,
  StepProgress,
  TaskDescriptor,
  TaskState,
  UsageTotals,
  VerifyRecord,
} from "./events.js";

/** An interval that a task spent in one phase. `to` is missing until it ends. */
export interface PhaseSpan {
  phase: Phase;
  lane: number;
  from: number;
  to?: number;
}

export interface TaskRecord extends TaskDescriptor {
  state: TaskState;
  /** Why it is waiting, blocked, failed or skipped; otherwise null. */
  reason: string | null;
  gate?: Gate;
  /** It was last stopped by a mark in its source. */
  marked?: boolean;
  /** True while the user has taken the task over. */
  takenOver?: boolean;
  /** The gates that the user has overridden with `orch accept`. */
  waived: Gate[];
  attempt: number;
  /** The first attempt whose work the present one builds on. */
  freshSince: number;
  /** The counts below are of this attempt, across crashes and resumes. */
  iterations: number;
  /** Iterations that ended with no claim, and how many of the last ones in a row made no progress. */
  unfinished: number;
  fruitless: number;
  reworks: Record<string, number>;
  /** What the last gate sent back, until the worker claims the task again. */
  feedback?: string;
  /** From the user, not yet given to the worker. */
  messages: string[];
  lane?: number;
  machine?: string;
  phase?: Phase;
  spans: PhaseSpan[];
  steps: StepProgress[];
  /** The newest saved work, and the commit that it builds on. */
  checkpoint?: { commit: string; base: string };
  reviews: ReviewRecord[];
  verify?: VerifyRecord;
  merges: { files: string[]; by: "agent" | "lockfile"; resolved: boolean }[];
  /** By role. */
  spend: Record<string, UsageTotals>;
  commit?: string;
  url?: string;
}

/** The state reduced from a batch's journal. Serializable as JSON. */
export interface Batch {
  id: string;
  state: BatchState;
  /** The orch branch, or `PULL_REQUESTS`. Test `landing`, not this value. */
  branch: string;
  landing: LandingKind;
  workingBranch: string | null;
  checkout: string;
  backlog: string;
  base: string;
  lanes: number;
  verify: string | null;
  startedAt: number;
  /** The time of the last entry. */
  updatedAt: number;
  pause?: { cause: PauseCause; reason: string; until?: number };
  integrated?: { commit: string; into: string };
  reported?: boolean;
  /** In the order in which they joined. */
  order: string[];
  tasks: Record<string, TaskRecord>;
  spend: UsageTotals;
  notices: { at: number; text: string; id?: string }[];
}

export const createEmptyUsage = (): UsageTotals => ({ input: 0, cached: 0, output: 0, cost: 0 });

export const addUsage = (a: UsageTotals, b: UsageTotals): UsageTotals => ({
  input: a.input + b.input,
  cached: a.cached + b.cached,
  output: a.output + b.output,
  cost: a.cost + b.cost,
});

export const countTokens = (spend: UsageTotals): number => spend.input + spend.cached + spend.output;

export const getTaskUsage = (task: TaskRecord): UsageTotals =>
  Object.values(task.spend).reduce(addUsage, createEmptyUsage());

export const listTasks = (batch: Batch): TaskRecord[] => batch.order.flatMap((id) => batch.tasks[id] ?? []);

export const isActive = (task: TaskRecord): boolean => task.state === "running" || task.state === "landing";

export const needsUserAction = (task: TaskRecord): boolean => task.state === "blocked" || task.state === "failed";

/** The displayed `branch` of a batch that lands through pull requests. */
export const PULL_REQUESTS_LABEL = "(pull requests)";

/** The start of the displayed `reason` of a task that the user has taken over. */
export const TAKEN_OVER_REASON = "You have taken it over.";

export const isTakenOver = (task: TaskRecord): boolean => task.takenOver === true;
