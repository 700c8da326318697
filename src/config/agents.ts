import { AGENT_NAMES, type AgentConfig, type AgentName, type Role } from "../agents/agent.js";
import type { Config } from "./schema.js";

export type AgentOptions = Pick<Config, "agent" | "model" | "sandbox">;

export interface AgentAvailability {
  installed(name: AgentName): boolean;
  /** The pi session that the command came from. */
  pi?: { program: string[]; model?: string; thinking?: string };
}

/**
 * Selects the agent for `role`. `options` override the role's config for the worker and planner; for the reviewer and
 * merger, the role's config takes precedence. A model applies only to the agent that it was configured for.
 */
export function chooseAgent(
  role: Role,
  config: Config,
  options: AgentOptions,
  availability: AgentAvailability,
): AgentConfig {
  const roleConfig = config.roles?.[role] ?? {};
  const layers: (AgentOptions & { thinking?: string })[] =
    role === "worker" || role === "planner" ? [options, roleConfig, config] : [roleConfig, options, config];
  const fallback = availability.pi ? "pi" : (AGENT_NAMES.find(availability.installed) ?? "pi");
  const agent = layers.find((layer) => layer.agent)?.agent ?? fallback;
  // A layer without `agent` inherits it from the layers below.
  const getAgentAtLayer = (index: number): Config["agent"] =>
    layers.slice(index).find((layer) => layer.agent)?.agent ?? agent;
  const matchingLayers = layers.filter((_layer, index) => getAgentAtLayer(index) === agent);
  const session = agent === "pi" ? availability.pi : undefined;
  const model = matchingLayers.find((layer) => layer.model)?.model;
  return {
    agent,
    model: model ?? session?.model,
    thinking: matchingLayers.find((layer) => layer.thinking)?.thinking ?? (model ? undefined : session?.thinking),
    sandbox: options.sandbox ?? roleConfig.sandbox ?? config.sandbox ?? "workspace-write",
    program: session?.program,
    instructions: roleConfig.instructions,
  };
}
