import type { AgentConfig, AgentResult, SessionSetup } from "../agent.js";
import { createFailureResult } from "../classify-error.js";
import type { Driver, DriverIo } from "../driver.js";
import {
  createCrashResult,
  formatJsonLine,
  formatToolInput,
  getContentText,
  type MessageContent,
  parseJsonLines,
} from "../jsonl.js";
import { buildPiCommand, shareCompileCache } from "./launch.js";
import { checkInstalledVersion } from "./version.js";

interface PiUsage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  cost?: { total: number };
}

interface Message {
  role: string;
  content: MessageContent;
  stopReason?: string;
  errorMessage?: string;
  usage?: PiUsage;
}

type PiRecord =
  | { type: "response"; command: string; success: boolean; error?: string; data?: { cancelled?: boolean } }
  | { type: "message_end"; message: Message }
  | { type: "tool_execution_start"; toolCallId: string; toolName: string; args?: Record<string, unknown> }
  | { type: "tool_execution_end"; toolCallId: string; result?: { content: MessageContent }; isError: boolean }
  | { type: "auto_retry_start"; errorMessage: string }
  | { type: "compaction_end"; result?: { usage?: PiUsage } }
  | { type: "extension_ui_request"; id: string; method: string }
  | { type: "agent_settled" };

const DIALOG_METHODS = ["select", "confirm", "input", "editor"];

/** pi in RPC mode, which can wait for its prompt and take messages while it works. */
export function createPiDriver(choice: AgentConfig, setup: SessionSetup, io: DriverIo): Driver {
  const command = buildPiCommand(choice, setup);
  const versionError = checkInstalledVersion(choice.program ?? ["pi"], setup.env);
  let lastMessage: Message | undefined;
  let pendingResponseCount = 0;
  let hasAcceptedPrompt = false;
  let onContextReset = (_done: boolean): void => {};
  shareCompileCache(setup.env);

  /** A prompt, unlike a `steer`, starts a new run if the last one settles before it arrives. */
  function sendMessage(message: string): boolean {
    pendingResponseCount++;
    io.write(formatJsonLine({ type: "prompt", message, streamingBehavior: "steer" }));
    return true;
  }

  /** A new session reads the settings, the login and AGENTS.md again, as a new process would. */
  function resetContext(): Promise<boolean> {
    lastMessage = undefined;
    io.write(formatJsonLine({ type: "new_session" }));
    return new Promise((resolve) => {
      onContextReset = resolve;
    });
  }

  function emitUsage(usage: PiUsage | undefined): void {
    if (!usage) return;
    const { input, cacheWrite, cacheRead: cached, output, cost } = usage;
    io.emit({ type: "usage", usage: { input: input + cacheWrite, cached, output, cost: cost?.total ?? 0 } });
  }

  function handleRecord(record: PiRecord): void {
    switch (record.type) {
      case "response":
        if (record.command === "new_session") {
          onContextReset(record.success && !record.data?.cancelled);
          break;
        }
        pendingResponseCount--;
        if (!record.success) io.setResult(createFailureResult("pi", record.error ?? "pi refused the prompt."));
        hasAcceptedPrompt = true;
        break;
      case "message_end":
        if (record.message.role !== "assistant") break;
        lastMessage = record.message;
        if (getContentText(lastMessage.content)) io.emit({ type: "text", text: getContentText(lastMessage.content) });
        emitUsage(lastMessage.usage);
        break;
      case "tool_execution_start":
        io.emit({ type: "tool", id: record.toolCallId, name: record.toolName, input: formatToolInput(record.args) });
        break;
      case "tool_execution_end":
        io.emit({
          type: "result",
          id: record.toolCallId,
          output: getContentText(record.result?.content),
          failed: record.isError,
        });
        break;
      case "auto_retry_start":
        io.emit({ type: "notice", text: `Retrying after: ${record.errorMessage}` });
        break;
      case "compaction_end":
        if (record.result) io.emit({ type: "notice", text: "The context was compacted." });
        emitUsage(record.result?.usage);
        break;
      case "extension_ui_request":
        // The session is non-interactive, so dialogs are cancelled.
        if (DIALOG_METHODS.includes(record.method))
          io.write(formatJsonLine({ type: "extension_ui_response", id: record.id, cancelled: true }));
        break;
      case "agent_settled":
        if (pendingResponseCount <= 0) io.setResult(convertResult(lastMessage));
    }
  }

  return {
    name: "pi",
    command,
    startsEarly: true,
    sendPrompt: (prompt) =>
      versionError ? io.setResult(createFailureResult("pi", versionError, "install")) : sendMessage(prompt),
    steer: sendMessage,
    resetContext,
    read: (text) => parseJsonLines<PiRecord>(text).forEach(handleRecord),
    getExitResult: (exit, stderr) => createCrashResult("pi", exit, stderr, hasAcceptedPrompt),
  };
}

/** pi settles and exits 0 even after an error, so the result is derived from `lastMessage`. */
function convertResult(lastMessage: Message | undefined): AgentResult {
  if (lastMessage?.stopReason === "stop") return { kind: "finished", text: getContentText(lastMessage.content) };
  if (lastMessage?.stopReason === "length")
    return createFailureResult("pi", "The model ran out of room for its answer.", "context");
  return createFailureResult("pi", lastMessage?.errorMessage ?? "pi stopped without an answer.");
}
