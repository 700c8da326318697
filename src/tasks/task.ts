export type Size = "S" | "M" | "L";
export type Priority = "critical" | "high" | "medium" | "low";
/** 0: none. 1: plan. 2: plan and code. 3: plan, code and tests. */
export type ReviewLevel = 0 | 1 | 2 | 3;

export interface Dependency {
  id: string;
  /** From `area/ID`. */
  area?: string;
  /** A soft dependency only affects ordering: its failure or absence does not block the task. */
  soft: boolean;
  /**
   * Set for IDs strictly inside a range, which may have gaps. A source drops the dependency if the task does not exist.
   */
  inRange?: true;
  /** Where it is declared, if not in the file of the task. */
  file?: string;
  line: number;
}

export interface Step {
  /** As written: "0", "2A". */
  number: string;
  name: string;
  /** The text of each checkbox. */
  items: string[];
  /** The step's `sh` code blocks. Kept only for a task that asks for the shell agent. */
  scripts: string[];
}

/** One unit of work, from whatever source. Plain data: it is cached and sent between processes as JSON. */
export interface Task {
  /** Safe as a directory name and as part of a git ref. */
  id: string;
  title: string;
  /** The task's location, for messages: a path relative to the repository, or a tracker URL. */
  file: string;
  line: number;
  /** The directory of PROMPT.md and STATUS.md in a lane: relative to the repository, with forward slashes. */
  dir: string;
  /**
   * The PROMPT.md of a task that has no task folder. The engine writes it to `dir` in the lane, and excludes that
   * directory from the commit that lands.
   */
  prompt?: string;
  area?: string;
  size: Size;
  priority: Priority;
  /** From 1 to 10. */
  complexity?: number;
  reviewLevel: ReviewLevel;
  dependencies: Dependency[];
  fileScope: string[];
  steps: Step[];
  /** Completion criteria and quality checklist, one entry each. */
  criteria: string[];
  /** `open` has yet to run. The source sets `blocked` (needs user action) and `skipped` (cancelled or deferred). */
  state: "open" | "done" | "blocked" | "skipped";
  reason?: string;
  /** An archived task is never scheduled, and satisfies dependencies only when done. */
  archived: boolean;
  /** False for `**Changes:** none`. */
  expectsChanges: boolean;
  /** `**Agent:** shell`. Never set for a task from a tracker or a model. */
  agent?: "shell";
  model?: string;
  /** `**Exclusive:** name`: tasks that share a name never run together. */
  exclusive: string[];
  /** `**Runs on:** label`. */
  runsOn?: string;
}
