import { isCredentialVariable } from "../support/secret-patterns.js";
import { listEmbeddedSecrets } from "../support/secret-values.js";
import { SERVICE_TOKENS } from "../support/secrets.js";
import type { AgentConfig } from "./agent.js";
import { getClaudeAccess } from "./claude-credentials.js";
import { getCodexAccess } from "./codex/credentials.js";
import {
  CLAUDE_VARIABLES,
  CODEX_VARIABLES,
  listCredentialStores,
  PROVIDER_VARIABLES,
  type ProviderAccess,
} from "./model-providers.js";
import { getPiAccess } from "./pi/credentials.js";

const PROXY_VARIABLE = /^(?:npm_config_)?(?:(?:https?|all|ftp|no)_)?proxy$/i;
/** The credentials of these providers give access to more than models. */
const GENERAL_PURPOSE_PROVIDER = /^(?:amazon-bedrock|google-vertex|github-copilot|cloudflare-.*)$/;

/** A command agent may use any well-known provider. */
const COMMAND_ACCESS: ProviderAccess = {
  providers: [...PROVIDER_VARIABLES.keys()].filter((provider) => !GENERAL_PURPOSE_PROVIDER.test(provider)),
  variables: [
    ...CLAUDE_VARIABLES,
    ...CODEX_VARIABLES,
    "ANTHROPIC_FOUNDRY_API_KEY",
    "AWS_BEARER_TOKEN_BEDROCK",
    "AZURE_API_KEY",
    "COHERE_API_KEY",
    "CURSOR_API_KEY",
    "DASHSCOPE_API_KEY",
    "GOOGLE_API_KEY",
    "GOOGLE_CLOUD_API_KEY",
    "GOOGLE_GENERATIVE_AI_API_KEY",
    "LLM_API_KEY",
    "OLLAMA_API_KEY",
    "OPENAI_API_BASE",
    "PERPLEXITY_API_KEY",
  ],
};

/** `env` without credentials, except those of the agent's model provider, proxy settings and the names in `passEnv`. */
export function filterAgentEnvironment(
  choice: AgentConfig,
  env: NodeJS.ProcessEnv,
  passEnv: readonly string[],
): NodeJS.ProcessEnv {
  const { providers, variables } = getProviderAccess(choice, env);
  const allowed = new Set([
    ...passEnv,
    ...variables,
    ...providers.flatMap((name) => PROVIDER_VARIABLES.get(name) ?? []),
  ]);
  const filtered = { ...env };
  for (const [name, value = ""] of Object.entries(env)) {
    if (allowed.has(name) || PROXY_VARIABLE.test(name) || !isCredential(name, value)) continue;
    const configIndex = /^GIT_CONFIG_(?:KEY|VALUE)_(\d+)$/.exec(name)?.[1];
    if (configIndex === undefined) delete filtered[name];
    else {
      // Git fails if an entry below GIT_CONFIG_COUNT is missing.
      filtered[`GIT_CONFIG_KEY_${configIndex}`] = "orch.removed";
      filtered[`GIT_CONFIG_VALUE_${configIndex}`] = "true";
    }
  }
  return filtered;
}

/** The absolute paths of the credential stores that the agent's model provider must read. They need not exist. */
export function listProviderPaths(choice: AgentConfig, env: NodeJS.ProcessEnv): string[] {
  const access = getProviderAccess(choice, env);
  return [...new Set(access.providers.flatMap((provider) => listCredentialStores(provider, access.env ?? env)))];
}

function getProviderAccess(choice: AgentConfig, env: NodeJS.ProcessEnv): ProviderAccess {
  if (choice.agent === "pi") return getPiAccess(choice, env);
  if (choice.agent === "codex") return getCodexAccess(choice, env);
  return choice.agent === "claude" ? getClaudeAccess(env) : COMMAND_ACCESS;
}

function isCredential(name: string, value: string): boolean {
  return SERVICE_TOKENS.includes(name) || isCredentialVariable(name, value) || listEmbeddedSecrets(value).length > 0;
}
