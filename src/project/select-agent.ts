import type { AgentConfig, AgentName, Role, SandboxMode } from "../agents/agent.js";
import { chooseAgent } from "../config/agents.js";
import { createNonInteractiveEnv } from "../git/run.js";
import { isInstalled } from "../process/find-program.js";
import { removeServiceTokens } from "../support/secrets.js";
import type { CommandContext } from "./command-context.js";
import type { Project } from "./project.js";

/** The values of AGENT_OPTIONS. */
export interface AgentArgs {
  agent?: AgentName;
  model?: string;
  sandbox?: SandboxMode;
  codexDangerFullAccess?: boolean;
}

export const getSandboxOption = (options: AgentArgs): SandboxMode | undefined =>
  options.codexDangerFullAccess ? "danger-full-access" : options.sandbox;

export function selectAgent(
  role: Role,
  { config, repo }: Project,
  options: AgentArgs,
  { pi }: Pick<CommandContext, "pi">,
): AgentConfig {
  const sandbox = getSandboxOption(options);
  const facts = { pi, installed: (name: Parameters<typeof isInstalled>[0]) => isInstalled(name, repo.env) };
  return chooseAgent(role, config, { agent: options.agent, model: options.model, sandbox }, facts);
}

/** The environment for a command of the user's that runs outside any lane. */
export const createAgentEnv = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  removeServiceTokens(createNonInteractiveEnv(env));
