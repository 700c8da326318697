import type { AgentConfig, SandboxMode, SessionSetup } from "./agent.js";

/** What a session may do. Every session may read. */
export interface SessionAccess {
  edit: boolean;
  shell: boolean;
  /** What it may write to. */
  sandbox: SandboxMode;
}

export function getSessionAccess(
  { sandbox }: AgentConfig,
  { role, runsCommands = false }: Pick<SessionSetup, "role" | "runsCommands">,
): SessionAccess {
  if (sandbox === "read-only") return { edit: false, shell: false, sandbox };
  if (role === "worker" || role === "merger") return { edit: true, shell: true, sandbox };
  // A reviewer runs in a private snapshot, while a planner runs in the user's checkout.
  if (sandbox === "danger-full-access") return { edit: false, shell: runsCommands || role === "reviewer", sandbox };
  return { edit: false, shell: runsCommands, sandbox: runsCommands ? sandbox : "read-only" };
}
