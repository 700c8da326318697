import type { JournalEntry } from "../../journal/events.js";
import type { Batch } from "../../journal/state.js";
import { runProgram } from "../../process/run.js";
import type { Project } from "../../project/project.js";
import { createAgentEnv } from "../../project/select-agent.js";
import { formatBatchSummary, formatProgressLine } from "../../reports/batch-text.js";
import { stripControlCharacters } from "../../support/text.js";

const NOTIFY_TIMEOUT_MS = 30_000;

/** Returns the input of the `notify` command for `entry`, or undefined if `entry` needs no notification. */
export function createNotification(
  entry: JournalEntry,
  batch: Batch,
): { event: string; message: string; task?: string } | undefined {
  if (entry.type === "batch.ended") return { event: entry.state, message: formatBatchSummary(batch) };
  if (entry.type === "batch.paused" && entry.until === undefined && entry.cause !== "user")
    return { event: "paused", message: entry.reason };
  if (entry.type !== "task.stopped" || (entry.state !== "failed" && entry.state !== "blocked")) return undefined;
  return { event: entry.state, message: formatProgressLine(entry, batch) ?? entry.reason, task: entry.id };
}

/** Passes the text in environment variables and on stdin, never as an argument. Returns an error message on failure. */
export async function sendNotification(
  { config, repo }: Project,
  entry: JournalEntry,
  batch: Batch,
): Promise<string | undefined> {
  const notification = config.notify && createNotification(entry, batch);
  if (!notification || !config.notify) return undefined;
  const env = {
    ...createAgentEnv(repo.env),
    ORCH_EVENT: notification.event,
    ORCH_MESSAGE: stripControlCharacters(notification.message),
    ORCH_TASK_ID: notification.task ?? "",
    ORCH_BRANCH: batch.branch,
  };
  const { exitCode, ended } = await runProgram({
    command: config.notify,
    cwd: repo.root,
    env,
    input: `${env.ORCH_MESSAGE}\n`,
    timeout: NOTIFY_TIMEOUT_MS,
  });
  return exitCode === 0
    ? undefined
    : `The notify command failed (${exitCode === undefined ? ended : `status ${exitCode}`}).`;
}
