import { join, resolve } from "node:path";
import { getHomeDirectory } from "../support/paths.js";

/** What an agent needs to authenticate with its model provider. */
export interface ProviderAccess {
  /** Keys of PROVIDER_VARIABLES. Other names have no effect. */
  providers: string[];
  /** Further variables that the agent's configuration names. */
  variables: string[];
  /** The environment with the overrides from the agent's settings, if those can have any. */
  env?: NodeJS.ProcessEnv;
}

/** The variables that may hold each provider's credentials, by pi's provider ID. */
export const PROVIDER_VARIABLES: ReadonlyMap<string, readonly string[]> = new Map(
  Object.entries({
    "amazon-bedrock": [
      "AWS_BEARER_TOKEN_BEDROCK",
      "AWS_ACCESS_KEY_ID",
      "AWS_SECRET_ACCESS_KEY",
      "AWS_SESSION_TOKEN",
      "AWS_CONTAINER_AUTHORIZATION_TOKEN",
    ],
    "ant-ling": ["ANT_LING_API_KEY"],
    anthropic: ["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN", "ANTHROPIC_IDENTITY_TOKEN"],
    azure: ["AZURE_OPENAI_API_KEY"],
    baseten: ["BASETEN_API_KEY"],
    cerebras: ["CEREBRAS_API_KEY"],
    "cloudflare-ai-gateway": ["CLOUDFLARE_API_KEY"],
    "cloudflare-workers-ai": ["CLOUDFLARE_API_KEY"],
    deepseek: ["DEEPSEEK_API_KEY"],
    fireworks: ["FIREWORKS_API_KEY"],
    "github-copilot": ["COPILOT_GITHUB_TOKEN"],
    google: ["GEMINI_API_KEY"],
    "google-vertex": ["GOOGLE_CLOUD_API_KEY", "GOOGLE_APPLICATION_CREDENTIALS"],
    groq: ["GROQ_API_KEY"],
    huggingface: ["HF_TOKEN"],
    "kimi-coding": ["KIMI_API_KEY"],
    "llama.cpp": ["LLAMA_API_KEY"],
    meta: ["META_API_KEY"],
    minimax: ["MINIMAX_API_KEY"],
    "minimax-cn": ["MINIMAX_CN_API_KEY"],
    mistral: ["MISTRAL_API_KEY"],
    moonshotai: ["MOONSHOT_API_KEY"],
    "moonshotai-cn": ["MOONSHOT_API_KEY"],
    nvidia: ["NVIDIA_API_KEY"],
    openai: ["OPENAI_API_KEY"],
    opencode: ["OPENCODE_API_KEY"],
    "opencode-go": ["OPENCODE_API_KEY"],
    openrouter: ["OPENROUTER_API_KEY"],
    "qwen-token-plan": ["QWEN_TOKEN_PLAN_TEAM_API_KEY", "QWEN_TOKEN_PLAN_API_KEY"],
    "qwen-token-plan-cn": ["QWEN_TOKEN_PLAN_TEAM_CN_API_KEY", "QWEN_TOKEN_PLAN_CN_API_KEY"],
    "qwen-token-plan-individual": ["QWEN_TOKEN_PLAN_INDIVIDUAL_API_KEY", "QWEN_TOKEN_PLAN_API_KEY"],
    "qwen-token-plan-individual-cn": ["QWEN_TOKEN_PLAN_INDIVIDUAL_CN_API_KEY", "QWEN_TOKEN_PLAN_CN_API_KEY"],
    radius: ["RADIUS_API_KEY"],
    together: ["TOGETHER_API_KEY"],
    typesafe: ["TYPESAFE_API_KEY"],
    "vercel-ai-gateway": ["AI_GATEWAY_API_KEY"],
    xai: ["XAI_API_KEY"],
    xiaomi: ["XIAOMI_API_KEY"],
    "xiaomi-token-plan-ams": ["XIAOMI_TOKEN_PLAN_AMS_API_KEY"],
    "xiaomi-token-plan-cn": ["XIAOMI_TOKEN_PLAN_CN_API_KEY"],
    "xiaomi-token-plan-sgp": ["XIAOMI_TOKEN_PLAN_SGP_API_KEY"],
    zai: ["ZAI_API_KEY"],
    "zai-coding-cn": ["ZAI_CODING_CN_API_KEY"],
  }),
);

export const CLAUDE_VARIABLES: readonly string[] = [
  "CLAUDE_CODE_OAUTH_TOKEN",
  "CLAUDE_CODE_OAUTH_REFRESH_TOKEN",
  "CLAUDE_CODE_CLIENT_KEY",
  "CLAUDE_CODE_CLIENT_KEY_PASSPHRASE",
  "ANTHROPIC_CUSTOM_HEADERS",
  "ANTHROPIC_BASE_URL",
];
export const CODEX_VARIABLES: readonly string[] = [
  "CODEX_API_KEY",
  "CODEX_ACCESS_TOKEN",
  "CODEX_REFRESH_TOKEN_URL_OVERRIDE",
  "OPENAI_BASE_URL",
];

/** The names in `env` that occur as words in `text`. */
export const listMentionedVariables = (text: string, env: NodeJS.ProcessEnv): string[] =>
  [...new Set(text.match(/\w+/g))].filter((word) => Object.hasOwn(env, word));

/** The absolute paths of the credential stores that the SDK of `provider` reads. They need not exist. */
export function listCredentialStores(provider: string, env: NodeJS.ProcessEnv): string[] {
  const home = getHomeDirectory(env);
  const paths = new Map([
    [
      "amazon-bedrock",
      [
        join(home, ".aws"),
        env.AWS_CONFIG_FILE,
        env.AWS_SHARED_CREDENTIALS_FILE,
        env.AWS_WEB_IDENTITY_TOKEN_FILE,
        env.AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE,
      ],
    ],
    ["google-vertex", [join(home, ".config", "gcloud"), env.CLOUDSDK_CONFIG, env.GOOGLE_APPLICATION_CREDENTIALS]],
    ["foundry", [env.AZURE_CONFIG_DIR ?? join(home, ".azure"), env.AZURE_FEDERATED_TOKEN_FILE]],
    ["anthropic", [env.ANTHROPIC_IDENTITY_TOKEN_FILE]],
  ]).get(provider);
  return (paths ?? []).flatMap((path) => (path && /^~?\//.test(path) ? resolve(path.replace(/^~/, home)) : []));
}
