import type { AgentConfig, SessionSetup } from "../agent.js";
import { createFailureResult } from "../classify-error.js";
import type { Driver, DriverIo } from "../driver.js";
import { createCrashResult, parseJsonLines } from "../jsonl.js";
import { buildCodexCommand } from "./launch.js";
import { readTokenUsage, type TokenUsage } from "./tokens.js";

type Item = { id: string; status?: string } & (
  | { type: "agent_message"; text: string }
  | { type: "command_execution"; command: string; aggregated_output: string }
  | { type: "file_change"; changes: { path: string }[] }
  | { type: "mcp_tool_call"; tool: string; arguments: unknown; result?: unknown }
  | { type: "error"; message: string }
);

type CodexRecord =
  | { type: "thread.started"; thread_id: string }
  | { type: "item.started" | "item.completed"; item: Item }
  | { type: "turn.completed"; usage: TokenUsage }
  | { type: "turn.failed"; error: { message: string } }
  | { type: "error"; message: string };

/** `codex exec` takes no input while it runs, so a message stops it between two commands and resumes its thread. */
export function createCodexDriver(choice: AgentConfig, setup: SessionSetup, io: DriverIo): Driver {
  const command = buildCodexCommand(choice, setup);
  const openItems = new Set<string>();
  const messages: string[] = [];
  let threadId: string | undefined;
  let runCount = 0;
  let isRestarting = false;
  let text = "";
  let reportedTokens: TokenUsage = { input_tokens: 0, cached_input_tokens: 0, output_tokens: 0 };

  function sendQueuedMessages(): void {
    if (!threadId || messages.length === 0 || isRestarting) return;
    isRestarting = true;
    const input = `${messages.splice(0).join("\n\n")}\n\nTake this into account, and continue your task.`;
    io.restart([...command, "resume", threadId, "-"], input);
  }

  function emitItem(item: Item, completed: boolean): void {
    if (item.type === "agent_message") {
      text = item.text;
      io.emit({ type: "text", text });
    } else if (item.type === "error") io.emit({ type: "notice", text: item.message });
    const call = getToolCall(item);
    if (!call) return;
    // Each run counts its items from 0.
    const id = `${runCount}-${item.id}`;
    if (!openItems.has(id)) io.emit({ type: "tool", id, name: call.name, input: call.input });
    openItems.add(id);
    if (!completed) return;
    openItems.delete(id);
    io.emit({ type: "result", id, output: call.output, failed: item.status !== "completed" });
    sendQueuedMessages();
  }

  function emitUsage(total: TokenUsage | undefined): void {
    if (!total || total.input_tokens <= reportedTokens.input_tokens) return;
    const cached = total.cached_input_tokens - reportedTokens.cached_input_tokens;
    const input = total.input_tokens - reportedTokens.input_tokens - cached;
    io.emit({
      type: "usage",
      usage: { input, cached, output: total.output_tokens - reportedTokens.output_tokens, cost: 0 },
    });
    reportedTokens = total;
  }

  function handleRecord(record: CodexRecord): void {
    switch (record.type) {
      case "thread.started":
        threadId = record.thread_id;
        runCount++;
        isRestarting = false;
        break;
      case "item.started":
      case "item.completed":
        emitItem(record.item, record.type === "item.completed");
        if (threadId) emitUsage(readTokenUsage(threadId, setup.env));
        break;
      case "error":
        io.emit({ type: "notice", text: record.message });
        break;
      case "turn.completed":
        emitUsage(record.usage);
        sendQueuedMessages();
        if (!isRestarting) io.setResult({ kind: "finished", text });
        break;
      case "turn.failed":
        if (threadId) emitUsage(readTokenUsage(threadId, setup.env));
        if (!isRestarting) io.setResult(createFailureResult("codex", record.error.message));
    }
  }

  return {
    name: "codex",
    command: [...command, "-"],
    sendPrompt: (prompt) => io.close(prompt),
    steer: (message) => setup.role === "worker" && messages.push(message) > 0,
    read: (output) => parseJsonLines<CodexRecord>(output).forEach(handleRecord),
    getExitResult: (exit, stderr) => createCrashResult("codex", exit, stderr, threadId !== undefined),
  };
}

function getToolCall(item: Item): { name: string; input: string; output: string } | undefined {
  switch (item.type) {
    case "command_execution":
      return { name: "shell", input: item.command, output: item.aggregated_output };
    case "file_change":
      // Codex does not say what changed. The id prevents ten edits of one file from being detected as a loop.
      return { name: "edit", input: item.changes.map(({ path }) => path).join(", "), output: `Applied as ${item.id}.` };
    case "mcp_tool_call":
      return { name: item.tool, input: JSON.stringify(item.arguments), output: JSON.stringify(item.result ?? "") };
    default:
      return undefined;
  }
}
