import fs from "node:fs";
import { dirname, join } from "node:path";
import { NODE_EXECUTABLE, PACKAGE_ROOT } from "./environment.js";

const resolveInstalledPath = (path) => fs.realpathSync(join(PACKAGE_ROOT, "node_modules", path));
export const PI_COMMAND = [NODE_EXECUTABLE, resolveInstalledPath(".bin/pi")];

export function writeHomeFile(environment, path, contents) {
  fs.mkdirSync(dirname(join(environment.home, path)), { recursive: true });
  fs.writeFileSync(join(environment.home, path), typeof contents === "string" ? contents : JSON.stringify(contents));
}

/** Puts the real pi on the test environment's PATH, with the models `mock/m` (its default) and `mock/other`. */
export function installPi(environment, model, settings = {}) {
  fs.writeFileSync(join(environment.bin, "pi"), `#!/bin/sh\nexec "${PI_COMMAND[0]}" "${PI_COMMAND[1]}" "$@"\n`, {
    mode: 0o755,
  });
  const cost = { input: 1, output: 2, cacheRead: 0, cacheWrite: 0 };
  const models = ["m", "other"].map((id) => ({ id, cost, reasoning: true }));
  const mock = { baseUrl: `${model.url}/v1`, api: "openai-completions", apiKey: "x", models };
  writeHomeFile(environment, ".pi/agent/models.json", { providers: { mock } });
  const defaults = { defaultProvider: "mock", defaultModel: "m", retry: { enabled: false } };
  writeHomeFile(environment, ".pi/agent/settings.json", { ...defaults, ...settings });
  environment.env.PI_OFFLINE = "1";
  return environment;
}

/** Puts the real Codex on the test environment's PATH. */
export function installCodex(environment, model) {
  fs.symlinkSync(resolveInstalledPath(".bin/codex"), join(environment.bin, "codex"));
  const config = `model = "m"
model_provider = "mock"
analytics.enabled = false
[model_providers.mock]
name = "mock"
base_url = "${model.url}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
`;
  writeHomeFile(environment, ".codex/config.toml", config);
  return environment;
}

/** Puts the real Claude Code on the test environment's PATH. */
export function installClaude(environment, model) {
  fs.symlinkSync(resolveInstalledPath(".bin/claude"), join(environment.bin, "claude"));
  Object.assign(environment.env, {
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: "x",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    CLAUDE_CODE_MAX_RETRIES: "0",
  });
  return environment;
}

/** `environment` is a test environment or a scratch repository, and `model` a scripted one. */
export const installAgent = (name, environment, model) =>
  ({ pi: installPi, codex: installCodex, claude: installClaude })[name](environment, model);
