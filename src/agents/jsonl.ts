import type { ExitStatus } from "../process/start.js";
import type { AgentResult } from "./agent.js";
import { classifyErrorMessage, createFailureResult } from "./classify-error.js";
import { describeExit } from "./driver.js";

/** The JSON objects in whole lines of output. Wrappers and extensions print other things in between. */
export function parseJsonLines<Record>(text: string): Record[] {
  return text.split("\n").flatMap((line) => {
    try {
      // A terminal escape sequence from an extension has no newline after it.
      return [JSON.parse(line.slice(line.indexOf('{"'))) as Record].filter((value) => value instanceof Object);
    } catch {
      return [];
    }
  });
}

export const formatJsonLine = (value: unknown): string => `${JSON.stringify(value)}\n`;

export type MessageContent = string | { type: string; text?: string }[] | undefined;

export const getContentText = (content: MessageContent): string =>
  typeof content === "string" ? content : (content ?? []).flatMap((part) => part.text ?? []).join("\n");

/** Formats a tool's `input` for display: its `command`, its only string value, or JSON. */
export function formatToolInput(input: Record<string, unknown> = {}): string {
  if (typeof input.command === "string") return input.command;
  const values = Object.values(input);
  return values.length === 1 && typeof values[0] === "string" ? values[0] : JSON.stringify(input);
}

/** The flag and its value, or an empty array if `value` is empty. */
export const formatFlag = (name: string, value: string | undefined): string[] => (value ? [name, value] : []);

/** The result for a CLI that exited without reporting one. A failure before `hasStarted` is not charged to the task. */
export function createCrashResult(name: string, exit: ExitStatus, stderr: string, hasStarted: boolean): AgentResult {
  const cause = classifyErrorMessage(stderr);
  if (hasStarted || exit.signal)
    return createFailureResult(name, describeExit(name, exit, stderr), cause === "machine" ? cause : "error");
  const errorText = /^\w*Error\b[\s\S]*/m.exec(stderr)?.[0] ?? (stderr.trim() || describeExit(name, exit, ""));
  return createFailureResult(name, errorText, cause === "error" ? "install" : cause);
}
