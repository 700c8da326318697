import { getSessionAccess } from "../access.js";
import type { AgentConfig, SessionSetup } from "../agent.js";
import { formatFlag } from "../jsonl.js";

/** A JSON string is a TOML one too. */
const formatConfigFlag = (key: string, value: string | boolean | undefined): string[] =>
  value === undefined ? [] : ["-c", `${key}=${JSON.stringify(value)}`];

export function buildCodexCommand(choice: AgentConfig, setup: SessionSetup): string[] {
  const sandbox = setup.wrapper ? "danger-full-access" : getSessionAccess(choice, setup).sandbox;
  return [
    ...(choice.program ?? ["codex"]),
    ...["exec", "--json", "--skip-git-repo-check", "--sandbox", sandbox],
    // Only a worker gets messages, and so needs a thread to resume.
    ...(setup.role === "worker" ? [] : ["--ephemeral"]),
    ...formatFlag("--model", choice.model),
    ...formatConfigFlag("model_reasoning_effort", choice.thinking === "off" ? "none" : choice.thinking),
    ...formatConfigFlag("developer_instructions", setup.instructions),
    ...formatConfigFlag("approval_policy", "never"),
    ...formatConfigFlag("agents.enabled", false),
    // As settings, unlike --disable, these are ignored by a version that lacks the features.
    ...formatConfigFlag("features.plugins", false),
    ...formatConfigFlag("features.unbounded_connection_retries", false),
    // At start-up Codex would install these into `skills`, which is read-only in the sandbox.
    ...formatConfigFlag("skills.bundled.enabled", setup.wrapper ? false : undefined),
  ];
}
