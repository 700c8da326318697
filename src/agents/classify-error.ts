import { toSingleLine, truncateText } from "../support/text.js";
import type { AgentResult, InfrastructureFailure } from "./agent.js";
import { parseResetTime } from "./reset-time.js";

export type FailureCause = InfrastructureFailure["cause"] | "model" | "context" | "error";

/** A pattern that matches `code` as an HTTP status, but not as an unrelated number. */
const createStatusPattern = (code: string): string =>
  `(?:^|\\b(?:status(?: code)?|HTTP|error|code)\\W{1,4}(?:\\d\\.\\d )?)(?:${code})\\b(?![-.:/]\\d)`;
const joinPatterns = (...patterns: string[]): RegExp => new RegExp(patterns.join("|"), "im");

/** The first match wins: providers also report exhausted credit as 429, and mention billing in rate limit errors. */
const CAUSE_PATTERNS: [FailureCause, RegExp][] = [
  ["machine", joinPatterns("ENOSPC", "no space left on device", "disk quota exceeded")],
  ["limit", joinPatterns("usage[ _]limit", "hit your (?:\\w+ )?limit", "per[ _-]?minute")],
  [
    "credit",
    joinPatterns(
      "insufficient[ _](?:quota|credits?|balance|funds)",
      "^quota exceeded",
      "credit balance",
      createStatusPattern("402"),
    ),
  ],
  [
    "limit",
    joinPatterns(
      "\\brate[ _-]?limit(?!\\w*[./]\\w)",
      "too many requests",
      "resource[ _]exhausted",
      "throttl",
      createStatusPattern("429"),
    ),
  ],
  [
    "context",
    joinPatterns(
      "context[ _](?:length|window)",
      "(?:prompt|input) (?:is )?too long",
      "ran out of room",
      "maximum (?:prompt length|number of tokens)",
      "request_too_large",
    ),
  ],
  [
    "login",
    joinPatterns(
      "not (?:logged|signed) in",
      "(?:log|sign) ?in again",
      "(?:run|use) \\W?(?:/|\\w+ )login",
      "no models available",
      "(?:invalid|incorrect|missing|no)[ _](?:x-)?api[ _-]?key",
      "authentication[ _](?:failed|error)",
      "(?:token|login|session) (?:has |is )?(?:expired|been revoked)",
      "(?:could not|failed to) (?:be )?refresh",
      "401 unauthorized",
      createStatusPattern("401"),
    ),
  ],
  [
    "model",
    joinPatterns(
      "model_not_found",
      "model\\b.{0,80}(?:not found|not exist|not supported)",
      "unknown (?:model|provider)",
    ),
  ],
  [
    "outage",
    joinPatterns(
      "overloaded",
      "high demand",
      "at capacity",
      "server[ _]error",
      "service unavailable",
      "bad gateway",
      "connection (?:error|refused|reset|failed)",
      "(?:unable to|could not) connect",
      "error sending request",
      "stream (?:disconnected|ended)",
      "waiting for network",
      "fetch failed",
      "socket hang up",
      "timed out",
      "^terminated$",
      "E(?:CONNREFUSED|CONNRESET|NOTFOUND|AI_AGAIN|TIMEDOUT)",
      createStatusPattern("5\\d\\d"),
    ),
  ],
];

/** Classifies `message` by its text, because providers share no error codes. */
export const classifyErrorMessage = (message: string): FailureCause =>
  CAUSE_PATTERNS.find(([, pattern]) => pattern.test(message))?.[0] ?? "error";

const LOGIN_REMEDIES: Record<string, string> = {
  pi: "Start pi and type /login, or set the provider's API key",
  codex: "Run `codex login`",
  claude: "Run `claude auth login`",
};

const INSTALL_COMMANDS: Record<string, string> = {
  pi: "npm install -g @earendil-works/pi-coding-agent@latest (it needs Node 22.19 or later)",
  codex: "npm install -g @openai/codex@latest",
  // npm 12 skips install scripts by default, and this package installs its native binary in one.
  claude: "npm install -g --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code@latest",
};

export const getInstallRemedy = (agent: string): string =>
  INSTALL_COMMANDS[agent]
    ? `Install or upgrade it with: ${INSTALL_COMMANDS[agent]}`
    : "Check its path, and that it is executable.";

function formatFailureMessage(cause: InfrastructureFailure["cause"] | "model", agent: string, detail: string): string {
  switch (cause) {
    case "limit":
      return `${agent} has reached a usage limit: ${detail}`;
    case "outage":
      return `${agent} cannot reach its model: ${detail}`;
    case "login":
      return `${agent} is not logged in: ${detail}\n${LOGIN_REMEDIES[agent] ?? "Log in again"}.`;
    case "credit":
      return `The account that ${agent} uses has no credit left: ${detail}\nAdd credit, or choose another agent or model.`;
    case "install":
      return `${agent} cannot be started: ${detail}\n${getInstallRemedy(agent)}`;
    case "model":
      return `${agent} cannot use the model: ${detail}\nName another with --model, or in orch.config.json.`;
    case "machine":
      return `${agent} cannot work on this machine: ${detail}`;
  }
}

/** The result of a session that ended with `message`. */
export function createFailureResult(
  agent: string,
  message: string,
  cause = classifyErrorMessage(message),
  until?: number,
): AgentResult {
  if (cause === "error" || cause === "context")
    return { kind: "failed", cause, message: truncateText(message.trim(), 4000) };
  const fullMessage = formatFailureMessage(cause, agent, truncateText(toSingleLine(message), 500));
  const failure: InfrastructureFailure = { cause: cause === "model" ? "install" : cause, message: fullMessage };
  const resetAt = cause === "limit" ? (until ?? parseResetTime(message, Date.now())) : undefined;
  return { kind: "infrastructure", failure: resetAt === undefined ? failure : { ...failure, until: resetAt } };
}
