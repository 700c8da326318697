import type { CommandWrapper } from "../process/start.js";

export const ROLES = ["worker", "reviewer", "merger", "planner"] as const;
export type Role = (typeof ROLES)[number];

export const AGENT_NAMES = ["pi", "codex", "claude"] as const;
export type AgentName = (typeof AGENT_NAMES)[number];

export const SANDBOX_MODES = ["read-only", "workspace-write", "danger-full-access"] as const;
export type SandboxMode = (typeof SANDBOX_MODES)[number];

/** The agent program and settings for a role. It is stored as JSON. */
export interface AgentConfig {
  agent: AgentName | { command: string[] };
  model?: string;
  thinking?: string;
  sandbox: SandboxMode;
  /** The argv that starts the named agent, where it is not the one on PATH: the pi that hosts the extension. */
  program?: string[];
  /** The project's addition to the role's prompt. */
  instructions?: string;
}

export interface ModelUsage {
  /** Tokens sent, without the cached ones. */
  input: number;
  cached: number;
  output: number;
  /** In US dollars; 0 where the agent reports none. */
  cost: number;
}

/** What an agent does, in one form for all of them. `usage` is an increment. */
export type AgentEvent =
  | { type: "text"; text: string }
  | { type: "tool"; id: string; name: string; input: string }
  | { type: "result"; id: string; output: string; failed: boolean }
  | { type: "usage"; usage: ModelUsage }
  | { type: "notice"; text: string };

/** A failure that the task did not cause, and that consumes none of its attempts. */
export interface InfrastructureFailure {
  /** `limit` (429, usage limit) and `outage` (5xx, unreachable) are transient. The others require user action. */
  cause: "limit" | "outage" | "login" | "credit" | "install" | "machine";
  /** The cause and, if user action is required, the remedy. */
  message: string;
  /** When the provider says that the limit ends, in epoch milliseconds. */
  until?: number;
}

export type AgentResult =
  | { kind: "finished"; text: string }
  /** The session's signal was aborted. */
  | { kind: "stopped" }
  /** A fresh session may get further: it crashed, exceeded its context window, stalled, looped or timed out. */
  | { kind: "failed"; cause: "error" | "context" | "stalled" | "looping" | "timeout"; message: string }
  | { kind: "infrastructure"; failure: InfrastructureFailure };

export interface SessionSetup {
  role: Role;
  cwd: string;
  /** The whole environment. ORCH_ROLE is added to it. */
  env: NodeJS.ProcessEnv;
  /** Orchard's sandbox. With it, `cwd` is the path inside the sandbox, and the agent's own sandbox is switched off. */
  wrapper?: CommandWrapper;
  /** The role's system prompt. It is the same for every task, so providers can cache it. */
  instructions: string;
  /** Gives a reviewer or planner a shell, as the browser check needs. They never get the editing tools. */
  runsCommands?: boolean;
  /** Keeps the program alive after a successful run with no descendants. The owner must `renew` or `discard` it. */
  lasting?: boolean;
  /** Timeouts in milliseconds, counted from the prompt: `stall` without activity, and `total` for the whole run. */
  limits: { stall: number; total: number };
}

export interface AgentTurn {
  prompt: string;
  /** Become ORCH_TASK_ID and ORCH_TASK_DIR (`dir`, resolved against `cwd`), except for pi, which has started by then. */
  task?: { id: string; dir: string };
  signal?: AbortSignal;
  onEvent?(event: AgentEvent): void;
}

/** One fresh context. An agent that is slow to start begins doing so when the session opens, ahead of its prompt. */
export interface AgentSession {
  /** It never rejects, and when it settles every process that the agent started has ended. */
  run(turn: AgentTurn): Promise<AgentResult>;
  /** Sends `message` to the running agent. False if the agent accepts no messages, or the run has ended. */
  steer(message: string): boolean;
  /** Resets the program's context after a run, for reuse. If that fails, terminates it and resolves to false. */
  renew(): Promise<boolean>;
  /** Ends a session that will not be run again. */
  discard(): Promise<void>;
}

export interface Agent {
  open(setup: SessionSetup): AgentSession;
}
