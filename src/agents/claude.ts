import { randomUUID } from "node:crypto";
import { getSessionAccess } from "./access.js";
import type { AgentConfig, AgentResult, ModelUsage, SessionSetup } from "./agent.js";
import { classifyErrorMessage, createFailureResult, type FailureCause } from "./classify-error.js";
import type { Driver, DriverIo } from "./driver.js";
import {
  createCrashResult,
  formatFlag,
  formatJsonLine,
  formatToolInput,
  getContentText,
  type MessageContent,
  parseJsonLines,
} from "./jsonl.js";

type Block =
  | { type: "text"; text: string }
  | { type: "tool_use"; id: string; name: string; input: Record<string, unknown> }
  | { type: "tool_result"; tool_use_id: string; content: MessageContent; is_error?: boolean };

type Tokens = Partial<Record<`${"input" | "output" | "cache_read_input" | "cache_creation_input"}_tokens`, number>>;

interface Result {
  type: "result";
  is_error: boolean;
  result?: string;
  errors?: string[];
  terminal_reason?: string;
  /** Cumulative over the session. */
  total_cost_usd?: number;
  permission_denials?: { tool_name: string }[];
}

type ClaudeRecord =
  | Result
  | { type: "assistant" | "user"; message: { content: string | Block[] }; uuid?: string; error?: string }
  | { type: "stream_event"; event: { type: string; message?: { usage?: Tokens }; usage?: Tokens } }
  | { type: "system"; subtype: string; error?: string }
  | { type: "rate_limit_event"; rate_limit_info: { status: string; resetsAt?: number } };

const CAUSES: Record<string, FailureCause> = {
  rate_limit: "limit",
  server_error: "outage",
  billing_error: "credit",
  authentication_failed: "login",
  model_not_found: "model",
  prompt_too_long: "context",
};

/** pi's two lowest thinking levels, which Claude Code lacks. */
const EFFORT: Record<string, string> = { off: "low", minimal: "low" };

/** Claude Code's own default of 120 s is shorter than many builds and test suites. */
const DEFAULT_BASH_TIMEOUT_MS = 600_000;

function buildClaudeCommand(choice: AgentConfig, setup: SessionSetup): string[] {
  const { edit, shell } = getSessionAccess(choice, setup);
  const tools = ["Read", "Grep", "Glob", ...(shell ? ["Bash"] : []), ...(edit ? ["Edit", "Write"] : [])];
  // Any other mode refuses edits to files such as .npmrc and .husky/. Claude Code denies it to root outside a sandbox.
  const canBypass = setup.wrapper !== undefined || process.getuid?.() !== 0;
  const editMode = canBypass ? "bypassPermissions" : "acceptEdits";
  const settings = {
    enabledPlugins: { "orchard@orchard": false },
    ...(setup.wrapper && { sandbox: { enabled: false } }),
  };
  return [
    ...(choice.program ?? ["claude"]),
    ...["-p", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"],
    ...["--include-partial-messages", "--replay-user-messages", "--no-session-persistence"],
    ...["--strict-mcp-config", "--disable-slash-commands", "--permission-prompts", "none"],
    ...["--permission-mode", edit ? editMode : "dontAsk"],
    ...["--tools", tools.join(), "--allowedTools", tools.join()],
    ...["--settings", JSON.stringify(settings)],
    ...formatFlag("--model", choice.model),
    ...formatFlag("--effort", EFFORT[choice.thinking ?? ""] ?? choice.thinking),
    ...formatFlag("--append-system-prompt", setup.instructions),
  ];
}

function createClaudeEnvironment({ env, limits, wrapper }: SessionSetup): NodeJS.ProcessEnv {
  return {
    // The session ends at the first `result`, which would kill a background command that the model is waiting for.
    CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
    BASH_DEFAULT_TIMEOUT_MS: env.BASH_DEFAULT_TIMEOUT_MS ?? String(DEFAULT_BASH_TIMEOUT_MS),
    BASH_MAX_TIMEOUT_MS: env.BASH_MAX_TIMEOUT_MS ?? String(Math.max(limits.total, DEFAULT_BASH_TIMEOUT_MS)),
    // In the sandbox a lane has the checkout's path, so its automatic memory would be written into the user's.
    ...(wrapper && { IS_SANDBOX: "1", CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1" }),
  };
}

/** Claude Code with stream-json input, which takes messages while it works. */
export function createClaudeDriver(choice: AgentConfig, setup: SessionSetup, io: DriverIo): Driver {
  /** Claude Code echoes each message when the model receives it. */
  const unacknowledgedIds = new Set<string | undefined>();
  let hasStarted = false;
  let tokens: Tokens = {};
  let cost = 0;
  let cause: FailureCause | undefined;
  let until: number | undefined;

  function sendMessage(content: string): boolean {
    const uuid = randomUUID();
    unacknowledgedIds.add(uuid);
    io.write(formatJsonLine({ type: "user", uuid, message: { role: "user", content } }));
    return true;
  }

  function emitBlock(block: Block, role: string): void {
    if (block.type === "text" && role === "assistant") io.emit({ type: "text", text: block.text });
    if (block.type === "tool_use")
      io.emit({ type: "tool", id: block.id, name: block.name, input: formatToolInput(block.input) });
    if (block.type !== "tool_result") return;
    io.emit({ type: "result", id: block.tool_use_id, output: getContentText(block.content), failed: !!block.is_error });
  }

  function handleResult(result: Result): void {
    const total = result.total_cost_usd ?? cost;
    io.emit({ type: "usage", usage: { input: 0, cached: 0, output: 0, cost: total - cost } });
    cost = total;
    for (const { tool_name } of result.permission_denials ?? []) {
      io.emit({ type: "notice", text: `Claude Code was refused a use of ${tool_name}.` });
    }
    if (result.is_error || unacknowledgedIds.size === 0) io.setResult(convertResult(result, cause, until));
  }

  function handleRecord(record: ClaudeRecord): void {
    hasStarted = true;
    switch (record.type) {
      case "assistant":
      case "user":
        unacknowledgedIds.delete(record.uuid);
        if (record.type === "assistant") cause = CAUSES[record.error ?? ""];
        if (Array.isArray(record.message.content))
          for (const block of record.message.content) emitBlock(block, record.type);
        break;
      case "stream_event":
        tokens = record.event.message?.usage ?? { ...tokens, ...record.event.usage };
        if (record.event.type === "message_stop") io.emit({ type: "usage", usage: convertUsage(tokens) });
        break;
      case "system":
        if (record.subtype !== "api_retry") break;
        io.emit({ type: "notice", text: `Retrying after: ${record.error}` });
        // Claude Code would retry a rejected key ten times, over several minutes.
        if (CAUSES[record.error ?? ""] === "login")
          io.setResult(createFailureResult("claude", "its login was refused.", "login"));
        break;
      case "rate_limit_event": {
        const { status, resetsAt } = record.rate_limit_info;
        until = status === "rejected" && resetsAt ? resetsAt * 1000 : undefined;
        break;
      }
      case "result":
        handleResult(record);
    }
  }

  return {
    name: "claude",
    command: buildClaudeCommand(choice, setup),
    env: createClaudeEnvironment(setup),
    sendPrompt: sendMessage,
    steer: sendMessage,
    read: (text) => parseJsonLines<ClaudeRecord>(text).forEach(handleRecord),
    getExitResult: (exit, stderr) => createCrashResult("claude", exit, stderr, hasStarted),
  };
}

const convertUsage = (tokens: Tokens): ModelUsage => ({
  input: (tokens.input_tokens ?? 0) + (tokens.cache_creation_input_tokens ?? 0),
  cached: tokens.cache_read_input_tokens ?? 0,
  output: tokens.output_tokens ?? 0,
  cost: 0,
});

function convertResult(result: Result, cause: FailureCause | undefined, until: number | undefined): AgentResult {
  if (!result.is_error) return { kind: "finished", text: result.result ?? "" };
  const message = result.result ?? result.errors?.join("\n") ?? "Claude Code stopped without an answer.";
  return createFailureResult(
    "claude",
    message,
    CAUSES[result.terminal_reason ?? ""] ?? cause ?? classifyErrorMessage(message),
    until,
  );
}
