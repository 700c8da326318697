import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findEnvKeys } from "../../node_modules/@earendil-works/pi-ai/dist/env-api-keys.js";
import { filterAgentEnvironment, listProviderPaths } from "../../src/agents/credentials.ts";
import { createTestEnvironment, PACKAGE_ROOT } from "../support/environment.js";

const NAMES = [
  "ACME_KEY",
  "ANTHROPIC_API_KEY",
  "AWS_SECRET_ACCESS_KEY",
  "GATEWAY_TOKEN",
  "GH_TOKEN",
  "OPENAI_API_KEY",
  "OPENROUTER_API_KEY",
];
const WELL_KNOWN = ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY"];
const COMMAND = { agent: { command: ["agent"] } };

function createEnvironment(files = {}, variables = {}) {
  const { home, env } = createTestEnvironment({
    ...Object.fromEntries(NAMES.map((name) => [name, "fake"])),
    ...variables,
  });
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(home, path)), { recursive: true });
    fs.writeFileSync(join(home, path), typeof content === "string" ? content : JSON.stringify(content));
  }
  return env;
}

const listKeptNames = (choice, env) =>
  Object.keys(filterAgentEnvironment(choice, env, [])).filter((name) => NAMES.includes(name));

const PI_MODELS = {
  ".pi/agent/models.json": { providers: { acme: { apiKey: "$ACME_KEY" }, other: { apiKey: "$GATEWAY_TOKEN" } } },
};
const CODEX_CONFIG = `model_provider = "acme"
[model_providers.acme]
env_key = "ACME_KEY"
env_http_headers = { "X-Gateway" = "GATEWAY_TOKEN" }
[model_providers.other]
env_key = "OPENROUTER_API_KEY"`;

test.each([
  ["a command agent", COMMAND, {}, WELL_KNOWN],
  ["Claude Code", { agent: "claude" }, {}, ["ANTHROPIC_API_KEY"]],
  [
    "Claude Code on Bedrock",
    { agent: "claude" },
    { ".claude/settings.json": { env: { CLAUDE_CODE_USE_BEDROCK: "1" } } },
    ["ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY"],
  ],
  ["Codex", { agent: "codex" }, { ".codex/config.toml": "invalid = [" }, ["OPENAI_API_KEY"]],
  [
    "Codex with a custom provider",
    { agent: "codex" },
    { ".codex/config.toml": CODEX_CONFIG },
    ["ACME_KEY", "GATEWAY_TOKEN"],
  ],
  ["pi with a provider prefix", { agent: "pi", model: "openrouter/openai/gpt" }, PI_MODELS, ["OPENROUTER_API_KEY"]],
  [
    "pi with a default provider",
    { agent: "pi" },
    { ".pi/agent/settings.json": { defaultProvider: "openai" } },
    ["OPENAI_API_KEY"],
  ],
  ["pi with a custom provider", { agent: "pi", model: "acme/large" }, PI_MODELS, ["ACME_KEY"]],
  ["pi on Bedrock", { agent: "pi", model: "amazon-bedrock/nova" }, {}, ["AWS_SECRET_ACCESS_KEY"]],
  ["pi with no provider prefix", { agent: "pi", model: "sonnet" }, {}, WELL_KNOWN],
  ["pi with a provider that has no credentials", { agent: "pi", model: "deepseek/chat" }, {}, WELL_KNOWN],
  [
    "pi with an extension's provider",
    { agent: "pi", model: "acme/large" },
    { ".pi/agent/extensions/acme/index.ts": 'pi.registerProvider("acme", { apiKey: "$GATEWAY_TOKEN" });' },
    ["ACME_KEY", "ANTHROPIC_API_KEY", "GATEWAY_TOKEN", "OPENAI_API_KEY", "OPENROUTER_API_KEY"],
  ],
  [
    "pi with a single-file extension",
    { agent: "pi", model: "openai/gpt" },
    { ".pi/agent/extensions/proxy.ts": 'pi.registerProvider("openai", { apiKey: "$GATEWAY_TOKEN" });' },
    ["GATEWAY_TOKEN", "OPENAI_API_KEY"],
  ],
])("%s gets only its provider's credentials", (_name, choice, files, expected) => {
  expect(listKeptNames(choice, createEnvironment(files))).toEqual(expected);
});

test("every variable that the installed pi reads for a provider is kept for that provider", () => {
  const anyVariable = new Proxy({}, { get: () => "fake" });
  const providers = fs.readdirSync(join(PACKAGE_ROOT, "node_modules/@earendil-works/pi-ai/dist/providers/data"));
  const { HOME } = createEnvironment();
  const pairs = providers
    .map((file) => file.replace(".json", ""))
    .flatMap((provider) => (findEnvKeys(provider, anyVariable) ?? []).map((name) => [provider, name]));
  const removed = pairs.filter(
    ([provider, name]) =>
      !filterAgentEnvironment({ agent: "pi", model: `${provider}/model` }, { HOME, [name]: "fake" }, [])[name],
  );
  expect(pairs.length).toBeGreaterThan(30);
  expect(removed).toEqual([]);
});

test("credentials are recognized by value too, while proxies and passEnv stay", () => {
  const kept = {
    HTTPS_PROXY: "http://user:fake1@proxy.invalid:3128",
    NPM_TOKEN: "fake",
    MAX_TOKENS: "4096",
    API_URL: "https://api.invalid/v1",
  };
  const env = { ...kept, DATABASE_URL: "postgres://app:fake1@db.invalid/app", DEPLOY: `ghp_${"a1".repeat(18)}` };
  expect(filterAgentEnvironment(COMMAND, env, ["NPM_TOKEN"])).toEqual(kept);
});

test("git still runs after a credential is removed from its environment config", () => {
  const env = createEnvironment(
    {},
    {
      GIT_CONFIG_COUNT: "2",
      GIT_CONFIG_KEY_0: "http.extraheader",
      GIT_CONFIG_VALUE_0: "Authorization: Bearer fakeHeader1",
      GIT_CONFIG_KEY_1: "user.name",
      GIT_CONFIG_VALUE_1: "Test",
    },
  );
  const options = { cwd: env.HOME, env: filterAgentEnvironment(COMMAND, env, []), encoding: "utf8" };
  expect(execFileSync("git", ["config", "--list"], options)).toBe("orch.removed=true\nuser.name=Test\n");
});

test("only a cloud provider needs a credential store", () => {
  const env = createEnvironment();
  for (const choice of [COMMAND, { agent: "pi" }, { agent: "codex" }, { agent: "claude" }])
    expect(listProviderPaths(choice, env)).toEqual([]);
  expect(listProviderPaths({ agent: "pi", model: "amazon-bedrock/nova" }, env)).toEqual([join(env.HOME, ".aws")]);
  expect(listProviderPaths({ agent: "claude" }, { ...env, CLAUDE_CODE_USE_VERTEX: "1" })).toEqual([
    join(env.HOME, ".config/gcloud"),
  ]);
});
