import type { AgentName, SandboxMode } from "../agents/agent.js";
import type { LandingKind } from "../journal/events.js";
import type { CommandContext } from "../project/command-context.js";
import type { Task } from "../tasks/task.js";

/** The values of BATCH_OPTIONS and SOURCE_OPTIONS. A batch keeps them across resumes. */
export interface BatchOptions {
  source?: string;
  tag?: string;
  agent?: AgentName;
  model?: string;
  sandbox?: SandboxMode;
  codexDangerFullAccess?: boolean;
  lanes?: number;
  verifyCmd?: string;
  verifyTimeout?: number;
  verifyIdleTimeout?: number;
  budget?: string | number;
  taskBudget?: string | number;
  quick?: boolean;
  test?: boolean;
  allowDirty?: boolean;
  temporal?: string;
}

/** A frontend's request to the daemon. Must be serializable as JSON. */
export interface RunRequest {
  cwd: string;
  /** Empty to resume the latest batch without adding tasks. */
  targets: string[];
  options: BatchOptions;
  withDeps?: boolean;
  /** Only the next ready task. */
  next?: boolean;
  stopAfterTask?: string;
  /** Starts a new batch even if the latest one could be resumed. */
  fresh?: boolean;
  /** The IDs of tasks to skip, with their dependents. */
  skip?: string[];
  /** Tasks that join the source's, or replace those with the same ID. */
  tasks?: Task[];
  /** Text added to the worker's prompt, by task ID. */
  briefs?: Record<string, string>;
  /** The branch to land on instead of `orch/<batch>`. It is created if it does not exist. */
  branch?: string;
  /** Run beside the repository's batch, with a store, a lock and lanes of this name. */
  channel?: string;
  landing?: LandingKind;
  /** When nothing is left to run, look in the source for new tasks. */
  loop?: boolean;
  pi?: CommandContext["pi"];
}

/** Whether `targets` names specific tasks, rather than the whole backlog or nothing. */
export const hasNamedTargets = ({ targets }: RunRequest): boolean => targets.length > 0 && !targets.includes("all");
