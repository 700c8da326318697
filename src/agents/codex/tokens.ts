import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { join } from "node:path";
import { listDirectory } from "../../support/files.js";
import { parseJsonLines } from "../jsonl.js";
import { getStateDirectory } from "../state-paths.js";

/** Cumulative over a thread. The input includes the cached part. */
export interface TokenUsage {
  input_tokens: number;
  cached_input_tokens: number;
  output_tokens: number;
}

interface SessionRecord {
  payload?: { info?: { total_token_usage?: TokenUsage } };
}

const TAIL_BYTES = 256_000;

/**
 * `codex exec` reports token usage only on exit, too late for a budget, and never when it fails. Its saved
 * thread is updated continuously. That file format is not stable, so the final count corrects any missed usage.
 */
export function readTokenUsage(threadId: string, env: NodeJS.ProcessEnv): TokenUsage | undefined {
  const sessions = join(getStateDirectory("codex", env), "sessions");
  const file = listRecentDayDirectories(sessions)
    .flatMap((day) => listDirectory(day).map((name) => join(day, name)))
    .find((path) => path.endsWith(`${threadId}.jsonl`));
  const usageLines = file ? readFileTail(file).match(/^.*"total_token_usage".*$/gm) : null;
  return parseJsonLines<SessionRecord>(usageLines?.join("\n") ?? "")
    .flatMap(({ payload }) => payload?.info?.total_token_usage ?? [])
    .at(-1);
}

/** The two newest `YYYY/MM/DD` directories, because a thread may have started before midnight. */
function listRecentDayDirectories(sessions: string): string[] {
  const listLatestChildren = (directories: string[]): string[] =>
    directories
      .flatMap((directory) =>
        listDirectory(directory)
          .sort()
          .map((name) => join(directory, name)),
      )
      .slice(-2);
  return listLatestChildren(listLatestChildren(listLatestChildren([sessions])));
}

function readFileTail(file: string): string {
  const descriptor = openSync(file, "r");
  try {
    const buffer = Buffer.alloc(TAIL_BYTES);
    const length = readSync(descriptor, buffer, 0, TAIL_BYTES, Math.max(0, fstatSync(descriptor).size - TAIL_BYTES));
    return buffer.toString("utf8", 0, length);
  } finally {
    closeSync(descriptor);
  }
}
