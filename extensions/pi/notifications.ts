// Pure functions that turn batch events into notifications for a session.
import type { JournalEntry } from "../../src/journal/events.js";
import { countTasksByState, listRequiredActions } from "../../src/journal/selectors.js";
import { type Batch, listTasks, type TaskRecord } from "../../src/journal/state.js";
import { formatBranch } from "../../src/reports/landing.js";
import { toSingleLine, truncateText } from "../../src/support/text.js";

export interface Notification {
  text: string;
  /** What needs a decision: a task ID, or BATCH. Undefined if the notification is only informational. */
  subject?: string;
}

const BATCH = "the batch";
const MAX_REASON_LENGTH = 1200;

export function createNotification(entry: JournalEntry, batch: Batch): Notification | undefined {
  switch (entry.type) {
    case "task.landed":
      if (entry.verify === "earlier") return undefined;
      return {
        text: `${formatTaskLabel(batch.tasks[entry.id])} landed as ${entry.commit.slice(0, 7)}. Verify: ${entry.verify}.`,
      };
    case "task.stopped": {
      if (entry.state !== "failed" && entry.state !== "blocked") return undefined;
      const verb = entry.state === "failed" ? "failed" : "is blocked";
      return {
        text: `${formatTaskLabel(batch.tasks[entry.id])} ${verb}: ${truncateText(entry.reason, MAX_REASON_LENGTH)}`,
        subject: entry.id,
      };
    }
    case "batch.paused":
      if (entry.cause === "user") return undefined;
      return entry.until === undefined
        ? { text: `The batch is paused. ${entry.reason}`, subject: BATCH }
        : {
            text: `${entry.reason}\nThe batch resumes automatically at ${new Date(entry.until).toLocaleTimeString()}.`,
          };
    case "notice":
      return { text: entry.text };
    default:
      return undefined;
  }
}

const formatTaskLabel = (task: TaskRecord | undefined): string =>
  task ? `${task.id} (${toSingleLine(task.title)})` : "A task";

/** The notification that a batch's process has exited. */
export function createEndNotification(batch: Batch): Notification {
  const open = listTasks(batch).some(({ state }) => state !== "done" && state !== "skipped");
  const needsAttention = batch.state === "interrupted" || (batch.state === "finished" && open);
  const next = getNextCommand(batch);
  return {
    text: `${formatBatchState(batch)}${next ? `\nNext: ${next}` : ""}`,
    subject: needsAttention ? BATCH : undefined,
  };
}

export function formatBatchState(batch: Batch): string {
  const counts = Object.entries(countTasksByState(batch)).flatMap(([state, count]) =>
    count > 0 ? `${count} ${state}` : [],
  );
  return `Batch ${batch.state} on ${formatBranch(batch)}: ${counts.join(", ") || "no tasks"}.`;
}

/** The command that the user most likely needs next. */
export function getNextCommand(batch: Batch): string | undefined {
  const unintegrated = !batch.integrated && listTasks(batch).some(({ commit, url }) => commit && !url);
  return (
    listRequiredActions(batch)[0]?.action ?? (unintegrated && batch.state !== "running" ? "orch integrate" : undefined)
  );
}
