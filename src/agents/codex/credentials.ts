import { join } from "node:path";
import { parse } from "smol-toml";
import { readOptionalFile } from "../../support/optional-file.js";
import { getHomeDirectory } from "../../support/paths.js";
import type { AgentConfig } from "../agent.js";
import { CODEX_VARIABLES, listMentionedVariables, type ProviderAccess } from "../model-providers.js";

interface CodexConfig {
  profile?: string;
  profiles?: Record<string, { model_provider?: string }>;
  model_provider?: string;
  model_providers?: Record<string, { requires_openai_auth?: boolean }>;
}

export function getCodexAccess({ program = [] }: AgentConfig, env: NodeJS.ProcessEnv): ProviderAccess {
  const directory = env.CODEX_HOME ?? join(getHomeDirectory(env), ".codex");
  const layers = ["/etc/codex/config.toml", join(directory, "config.toml"), "/etc/codex/managed_config.toml"].map(
    readConfig,
  );
  const config: CodexConfig = Object.assign({}, ...layers);
  const provider = config.profiles?.[config.profile ?? ""]?.model_provider ?? config.model_provider ?? "openai";
  const definitions = layers.flatMap(({ model_providers }) => model_providers?.[provider] ?? []);
  const usesOpenAi = provider === "openai" || definitions.some(({ requires_openai_auth }) => requires_openai_auth);
  return {
    providers: [
      ...(usesOpenAi ? ["openai"] : []),
      ...(provider.startsWith("amazon-bedrock") ? ["amazon-bedrock"] : []),
    ],
    // This covers `env_key`, `env_http_headers` and the variables that an `auth` command expands.
    variables: [
      ...(usesOpenAi ? CODEX_VARIABLES : []),
      ...listMentionedVariables(JSON.stringify([definitions, program]), env),
    ],
  };
}

function readConfig(path: string): CodexConfig {
  try {
    return parse(readOptionalFile(path)) as CodexConfig;
  } catch {
    // Codex reports the syntax error itself.
    return {};
  }
}
