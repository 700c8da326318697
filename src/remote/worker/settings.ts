import { AGENT_NAMES, type AgentConfig, type AgentName } from "../../agents/agent.js";
import type { Settings } from "../../engine/settings.js";
import type { Lease } from "../protocol.js";

/** Adapts the batch's `settings` to the agents installed on this host. */
export function resolveWorkerSettings(
  { settings, autoDetectedRoles }: Pick<Lease, "settings" | "autoDetectedRoles">,
  isInstalled: (name: AgentName) => boolean,
): Settings {
  const selectAgent = (role: keyof Settings["agents"]): AgentConfig => {
    const { program: _program, ...choice } = settings.agents[role];
    const keepsChoice =
      !autoDetectedRoles.includes(role) || typeof choice.agent !== "string" || isInstalled(choice.agent);
    return keepsChoice ? choice : { ...choice, agent: AGENT_NAMES.find(isInstalled) ?? choice.agent };
  };
  return {
    ...settings,
    agents: { worker: selectAgent("worker"), reviewer: selectAgent("reviewer"), merger: selectAgent("merger") },
  };
}
