import { resolve } from "node:path";
import { isInstalled } from "../process/find-program.js";
import { runProgram } from "../process/run.js";
import { toSingleLine, truncateText } from "../support/text.js";
import { getSessionAccess } from "./access.js";
import type { AgentConfig, Role } from "./agent.js";
import { getInstallRemedy } from "./classify-error.js";
import { getVersionError } from "./pi/version.js";

export interface AgentCheck {
  name: string;
  version?: string;
  /** A sentence that describes the agent's access in this role. */
  reach: string;
  /** Why it cannot work, and the remedy. */
  problem?: string;
}

interface CheckContext {
  cwd: string;
  env: NodeJS.ProcessEnv;
}

/** For `orch doctor`. It calls no model, so it does not check authentication. */
export async function checkAgent(choice: AgentConfig, role: Role, context: CheckContext): Promise<AgentCheck> {
  const { agent } = choice;
  const reach = describeAccess(choice, role);
  if (typeof agent !== "string") return checkCommand(agent.command[0] ?? "", reach, context);
  let output = "";
  const { ended, exitCode } = await runProgram({
    ...context,
    command: [...(choice.program ?? [agent]), "--version"],
    timeout: 30_000,
    onOutput(text) {
      output += text;
    },
  });
  const version = exitCode === 0 ? /\d+\.\d+\.\d+/.exec(output)?.[0] : undefined;
  const error = version
    ? agent === "pi" && getVersionError(version)
    : ended === "missing"
      ? "is not installed."
      : `does not start: ${truncateText(toSingleLine(/^\w*Error\b.*/m.exec(output)?.[0] ?? output), 200)}`;
  return { name: agent, version, reach, problem: error ? `${agent} ${error} ${getInstallRemedy(agent)}` : undefined };
}

function checkCommand(name: string, reach: string, { cwd, env }: CheckContext): AgentCheck {
  const isFound = isInstalled(/[\\/]/.test(name) ? resolve(cwd, name) : name, env);
  return { name, reach, problem: isFound ? undefined : `${name} was not found. ${getInstallRemedy(name)}` };
}

function describeAccess(choice: AgentConfig, role: Role): string {
  const { shell, sandbox } = getSessionAccess(choice, { role });
  if (choice.sandbox === "danger-full-access" && (shell || (choice.agent !== "pi" && choice.agent !== "claude")))
    return "It has no sandbox: its commands reach every file and host that you can.";
  return sandbox === "workspace-write"
    ? "It writes only in its lane, temp directories and caches. Your credentials are hidden, and the network is open."
    : "It reads your files, and changes none.";
}
