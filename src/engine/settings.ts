import type { AgentConfig, SandboxMode } from "../agents/agent.js";

export interface Budget {
  unit: "dollars" | "tokens";
  amount: number;
}

/** JSON-serializable batch settings, read from the user's checkout at process start. Timeouts are in seconds. */
export interface Settings {
  lanes: number;
  agents: Record<"worker" | "reviewer" | "merger", AgentConfig>;
  verify: string | null;
  setup: string | null;
  /** The commands that the user did not set. They are detected again in each commit. */
  detected: { verify: boolean; setup: boolean };
  /** For setup, hooks, verify and shell tasks. Each agent has its own in `agents`. */
  sandbox: SandboxMode;
  /** As the config gives them: `~` and relative paths are resolved on the machine that runs the lane. */
  sandboxPaths: { read: string[]; write: string[] };
  verifyTimeout: number;
  verifyIdleTimeout: number;
  stallTimeout: number;
  iterationTimeout: number;
  maxIterations: number;
  budget?: Budget;
  taskBudget?: Budget;
  hooks: boolean;
  passEnv: string[];
  /** Skips the design review. */
  quick: boolean;
  /** Enables the browser review. */
  test: boolean;
}
