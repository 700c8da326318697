import { globSync } from "node:fs";
import { basename, join } from "node:path";
import { parse } from "jsonc-parser";
import { readOptionalFile } from "../../support/optional-file.js";
import { getHomeDirectory } from "../../support/paths.js";
import type { AgentConfig } from "../agent.js";
import { listMentionedVariables, PROVIDER_VARIABLES, type ProviderAccess } from "../model-providers.js";
import { listProviderFlags } from "./providers.js";

interface PiSettings {
  defaultProvider?: unknown;
  enabledModels?: unknown;
}

/** Providers that authenticate with a whole cloud account. */
const CLOUD_PROVIDERS = ["amazon-bedrock", "google-vertex"];
const BEDROCK_MODEL = /^arn:aws|^(?:[a-z-]+\.)?(?:anthropic|amazon|meta|mistral|deepseek|openai|qwen)\.[a-z]/;

/** The words in each extension's code. A batch opens many sessions, and a package can be large. */
const extensionWords = new Map<string, string>();

export function getPiAccess({ model, program = [] }: AgentConfig, env: NodeJS.ProcessEnv): ProviderAccess {
  const home = getHomeDirectory(env);
  const directory = env.PI_CODING_AGENT_DIR?.replace(/^~/, home) ?? join(home, ".pi", "agent");
  const readJson = (name: string): Record<string, unknown> => parse(readOptionalFile(join(directory, name))) ?? {};
  const settings: PiSettings = readJson("settings.json");
  const entries = [
    ...Object.entries(readJson("models.json").providers ?? {}),
    ...Object.entries(readJson("auth.json")),
  ];
  const extensions = [...program, ...listProviderFlags(directory, home, model)].filter(
    (_, index, args) => args[index - 1] === "-e" || args[index - 1] === "--extension",
  );

  const configured = [
    ...entries.map(([provider]) => provider),
    ...[...PROVIDER_VARIABLES]
      .filter(([provider, names]) => !CLOUD_PROVIDERS.includes(provider) && names.some((name) => env[name]))
      .map(([provider]) => provider),
  ];
  const requested = getRequestedProvider(model, settings);
  // If the requested provider has no credentials, pi selects another one that offers the model.
  const selected = [...configured, ...CLOUD_PROVIDERS].find((provider) => provider.toLowerCase() === requested);
  const providers = selected
    ? [selected]
    : [
        ...[...PROVIDER_VARIABLES.keys()].filter((provider) => !CLOUD_PROVIDERS.includes(provider)),
        ...configured,
        ...listLikelyCloudProviders(model, settings, env, configured.length + extensions.length > 0),
      ];
  const configuration = JSON.stringify(entries.filter(([provider]) => providers.includes(provider)));
  // An extension may read its key through an SDK. By convention, that variable's name starts with the provider's.
  const prefix = extensions.length > 0 && requested ? `${requested.toUpperCase().replace(/\W/g, "_")}_` : undefined;
  return {
    providers,
    variables: [
      ...listMentionedVariables([configuration, ...extensions.map(readExtensionWords)].join(" "), env),
      ...Object.keys(env).filter((name) => !selected && prefix && name.startsWith(prefix)),
      ...(selected ? [] : ["AWS_BEARER_TOKEN_BEDROCK", "GOOGLE_CLOUD_API_KEY"]),
    ],
  };
}

/** pi matches a model without a provider prefix against every provider, and `enabledModels` overrides the default. */
function getRequestedProvider(model: string | undefined, settings: PiSettings): string | undefined {
  if (model) return /^([^/]+)\//.exec(model)?.[1]?.toLowerCase();
  const { enabledModels, defaultProvider } = settings;
  if (Array.isArray(enabledModels) && enabledModels.length > 0) return undefined;
  return typeof defaultProvider === "string" ? defaultProvider.toLowerCase() : undefined;
}

/** Cloud account keys are often set for other purposes, so they require a sign that pi would use them. */
function listLikelyCloudProviders(
  model: string | undefined,
  { defaultProvider, enabledModels }: PiSettings,
  env: NodeJS.ProcessEnv,
  hasOtherProvider: boolean,
): string[] {
  const preferences = JSON.stringify([defaultProvider, enabledModels]);
  const hasAwsLogin = Object.keys(env).some((name) =>
    /^AWS_(?:PROFILE|ACCESS_KEY_ID|WEB_IDENTITY|CONTAINER_CRED)/.test(name),
  );
  const usesBedrock =
    BEDROCK_MODEL.test(model ?? "") || preferences.includes("amazon-bedrock") || (hasAwsLogin && !hasOtherProvider);
  const usesVertex = preferences.includes("google-vertex") || Boolean(env.GOOGLE_CLOUD_LOCATION);
  return [...(usesBedrock ? ["amazon-bedrock"] : []), ...(usesVertex ? ["google-vertex"] : [])];
}

/** The upper-case words in the extension at `path`, which is a file or a directory. */
function readExtensionWords(path: string): string {
  return extensionWords.getOrInsertComputed(path, () => {
    const exclude = (name: string): boolean => /^(?:node_modules|tests?|examples|docs)$/.test(basename(name));
    const files = globSync("**/*.{js,mjs,cjs,ts,mts,cts}", { cwd: path, exclude }).map((name) => join(path, name));
    const words = [path, ...files].flatMap((file) => readOptionalFile(file).match(/\b[A-Z][A-Z0-9_]+\b/g) ?? []);
    return [...new Set(words)].join(" ");
  });
}
