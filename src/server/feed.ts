import { basename } from "node:path";
import type { WebSocket } from "ws";
import type { BatchHandle } from "../batch/find-batch.js";
import type { Repo } from "../batch/repository-view.js";
import type { JournalEntry } from "../journal/events.js";
import type { Batch } from "../journal/state.js";
import { getCriticalPath } from "../reports/critical-path.js";
import type { FeedMessage } from "../reports/view-model.js";
import { type TrackedState, trackBatch } from "./track.js";

/** An agent can write many lines a second, so clients get at most one log message per task in this interval. */
const LOG_THROTTLE_MS = 40;

export interface Feed {
  found(): BatchHandle | undefined;
  /** Sends `client` a snapshot, and then every change until it disconnects. */
  add(client: WebSocket): void;
  close(): void;
}

/** Streams batch `batchId` to clients, or the latest batch if `batchId` is undefined. */
export function openFeed(repo: Repo, batchId?: string): Feed {
  const clients = new Set<WebSocket>();
  const abortController = new AbortController();
  const pendingLogIds = new Set<string>();
  let current: TrackedState = {};

  function broadcast(message: () => FeedMessage, listeners = clients): void {
    const text = listeners.size > 0 ? JSON.stringify(message()) : "";
    for (const client of listeners) client.send(text);
  }

  function createSnapshot(): FeedMessage {
    const { found, latest, error } = current;
    const batch = found?.batch;
    if (error) return { type: "error", message: error };
    return {
      type: "snapshot",
      project: basename(repo.root),
      batch,
      latest,
      critical: batch ? getCriticalPath(batch) : [],
    };
  }

  void trackBatch(repo, batchId, abortController.signal, {
    replaced(state) {
      current = state;
      broadcast(createSnapshot);
    },
    changed: (batch, entries) =>
      broadcast(entries.some(requiresSnapshot) ? createSnapshot : () => createChangeMessage(batch, entries)),
    logged(id) {
      if (pendingLogIds.has(id) || clients.size === 0) return;
      pendingLogIds.add(id);
      setTimeout(() => pendingLogIds.delete(id) && broadcast(() => ({ type: "log", id })), LOG_THROTTLE_MS);
    },
  });

  return {
    found: () => current.found,
    add(client) {
      clients.add(client.on("error", () => client.terminate()).on("close", () => clients.delete(client)));
      broadcast(createSnapshot, new Set([client]));
    },
    close: () => abortController.abort(),
  };
}

const requiresSnapshot = ({ type }: JournalEntry): boolean => type === "tasks.added" || type === "notice";

function createChangeMessage(batch: Batch, entries: readonly JournalEntry[]): FeedMessage {
  const { tasks, order: _order, notices: _notices, ...facts } = batch;
  const changedTasks = new Set(entries.flatMap((entry) => ("id" in entry && entry.id && tasks[entry.id]) || []));
  const settled = entries.some(({ type }) => ["task.landed", "task.stopped", "batch.ended"].includes(type));
  return { type: "change", facts, tasks: [...changedTasks], critical: settled ? getCriticalPath(batch) : undefined };
}
