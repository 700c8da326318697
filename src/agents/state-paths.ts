import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expandPath, getHomeDirectory } from "../support/paths.js";
import { AGENT_NAMES, type AgentConfig, type AgentName } from "./agent.js";

interface StateLayout {
  /** The variable that moves the directory. */
  variable: string;
  /** Relative to HOME. */
  directory: string;
  /** Entries that make the user's later sessions run code, with the content that each gets if it is missing. */
  placeholders: Record<string, string | null>;
  /** Other settings, instructions and extensions. */
  settings: string[];
}

const LAYOUTS: Record<AgentName, StateLayout> = {
  pi: {
    variable: "PI_CODING_AGENT_DIR",
    directory: ".pi/agent",
    placeholders: { "settings.json": "{}\n", extensions: null },
    settings: [
      ...["models.json", "mcp.json", "trust.json", "keybindings.json", "AGENTS.md", "CLAUDE.md", "SYSTEM.md"],
      ...["APPEND_SYSTEM.md", "npm", "git", "bin", "skills", "prompts", "themes", "agents", "sessions"],
    ],
  },
  codex: {
    variable: "CODEX_HOME",
    directory: ".codex",
    placeholders: { "config.toml": "" },
    settings: [
      "hooks.json",
      "AGENTS.md",
      "AGENTS.override.md",
      "rules",
      "skills",
      "prompts",
      "plugins",
      "agents",
      "packages",
      ".env",
    ],
  },
  claude: {
    variable: "CLAUDE_CONFIG_DIR",
    directory: ".claude",
    placeholders: { "settings.json": "{}\n" },
    settings: [
      "settings.local.json",
      "CLAUDE.md",
      "hooks",
      "commands",
      "agents",
      "skills",
      "plugins",
      "rules",
      "local",
    ],
  },
};

/** What the sandbox must allow and deny, so that an agent keeps its login and cannot change its own settings. */
export interface StatePaths {
  writable: string[];
  readOnly: string[];
  /** The state of the other agents. */
  hidden: string[];
}

export const getStateDirectory = (name: AgentName, env: NodeJS.ProcessEnv): string =>
  expandPath(env[LAYOUTS[name].variable] || LAYOUTS[name].directory, getHomeDirectory(env), env);

/** A command whose program is one of the built-in agents needs that agent's state. */
const getAgentName = ({ agent }: AgentConfig): AgentName | undefined =>
  typeof agent === "string" ? agent : AGENT_NAMES.find((name) => name === basename(agent.command[0] ?? ""));

/**
 * The state paths for `choice`, or for a process that is no agent. The directory is shared and not copied, because
 * concurrent agents must refresh an OAuth token only once. Only a path that exists can be made read-only, so the
 * missing `placeholders` are created.
 */
export function prepareStatePaths(choice: AgentConfig | undefined, env: NodeJS.ProcessEnv): StatePaths {
  const name = choice && getAgentName(choice);
  const hidden = AGENT_NAMES.filter((other) => other !== name).flatMap((other) => [
    getStateDirectory(other, env),
    ...(other === "claude" ? [join(getHomeDirectory(env), ".claude.json")] : []),
  ]);
  if (!name) return { writable: [], readOnly: [], hidden };
  const directory = getStateDirectory(name, env);
  const { placeholders, settings } = LAYOUTS[name];
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  for (const [entry, content] of Object.entries(placeholders)) {
    const path = join(directory, entry);
    if (existsSync(path)) continue;
    if (content === null) mkdirSync(path, { recursive: true });
    else writeFileSync(path, content, { flag: "a" });
  }
  const readOnly = [...Object.keys(placeholders), ...settings].map((entry) => join(directory, entry));
  return { writable: [directory], readOnly, hidden };
}
