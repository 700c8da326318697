import { join } from "node:path";
import { parse } from "jsonc-parser";
import { readOptionalFile } from "../support/optional-file.js";
import { getHomeDirectory } from "../support/paths.js";
import { CLAUDE_VARIABLES, listMentionedVariables, type ProviderAccess } from "./model-providers.js";

interface ClaudeSettings {
  env?: NodeJS.ProcessEnv;
  apiKeyHelper?: string;
}

const MANAGED_DIRECTORY =
  process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";

/** For each cloud provider: the `CLAUDE_CODE_USE_*` variables that enable it, and Claude Code's own variables for it. */
const CLOUD_PROVIDERS = [
  {
    provider: "amazon-bedrock",
    switches: ["BEDROCK", "MANTLE", "ANTHROPIC_AWS"],
    pattern: /^ANTHROPIC_(?:AWS|BEDROCK)_/,
  },
  {
    provider: "google-vertex",
    switches: ["VERTEX", "ANTHROPIC_GOOGLE_CLOUD"],
    pattern: /^ANTHROPIC_(?:VERTEX|GOOGLE_CLOUD)_/,
  },
  { provider: "foundry", switches: ["FOUNDRY"], pattern: /^ANTHROPIC_FOUNDRY_|^AZURE_CLIENT_/ },
];

export function getClaudeAccess(env: NodeJS.ProcessEnv): ProviderAccess {
  const directory = env.CLAUDE_CONFIG_DIR ?? join(getHomeDirectory(env), ".claude");
  const layers = [join(directory, "settings.json"), join(MANAGED_DIRECTORY, "managed-settings.json")].map(
    (path): ClaudeSettings => parse(readOptionalFile(path)) ?? {},
  );
  const effectiveEnv: NodeJS.ProcessEnv = Object.assign({}, env, ...layers.map((settings) => settings.env));
  const enabled = CLOUD_PROVIDERS.filter(({ switches }) =>
    switches.some((name) => /^(?:1|true|yes|on)$/i.test(effectiveEnv[`CLAUDE_CODE_USE_${name}`] ?? "")),
  );
  return {
    env: effectiveEnv,
    providers: ["anthropic", ...enabled.map(({ provider }) => provider)],
    variables: [
      ...CLAUDE_VARIABLES,
      ...Object.keys(env).filter((name) => enabled.some(({ pattern }) => pattern.test(name))),
      ...listMentionedVariables(layers.map(({ apiKeyHelper }) => apiKeyHelper).join(" "), env),
    ],
  };
}
