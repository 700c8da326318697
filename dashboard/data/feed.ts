import { useLayoutEffect, useState } from "preact/hooks";
import type { Batch } from "../../src/journal/state.js";
import type { FeedMessage } from "../../src/reports/view-model.js";

const INITIAL_RETRY_MS = 250;
const MAX_RETRY_MS = 4000;

export interface Feed {
  /** Undefined until the first snapshot. */
  project?: string;
  batch?: Batch;
  latest?: string;
  critical: string[];
  online: boolean;
  error?: string;
}

/** Fires an event named after a task when its logs have grown, and `*` when any may have. */
export const logEvents = new EventTarget();

/** The current batch state. A task keeps its object identity until it changes, so views can be memoized. */
export function useFeed(batch: string | undefined): Feed {
  const [feed, setFeed] = useState<Feed>({ critical: [], online: true });
  useLayoutEffect(() => {
    const onMessage = (message: FeedMessage): void => {
      if (message.type === "log") logEvents.dispatchEvent(new Event(message.id));
      else setFeed((previous) => reduceFeed(previous, message));
      if (message.type === "snapshot") logEvents.dispatchEvent(new Event("*"));
    };
    return connectWithRetry(batch, onMessage, () => setFeed((previous) => ({ ...previous, online: false })));
  }, [batch]);
  return feed;
}

function reduceFeed(feed: Feed, message: Exclude<FeedMessage, { type: "log" }>): Feed {
  if (message.type === "error") return { project: feed.project, critical: [], online: true, error: message.message };
  if (message.type === "snapshot") {
    const { batch } = message;
    return { ...message, batch: batch && { ...batch, tasks: copyTaskMap(batch.tasks) }, online: true };
  }
  if (!feed.batch) return feed;
  const { order, notices } = feed.batch;
  const tasks = copyTaskMap(feed.batch.tasks);
  for (const task of message.tasks) tasks[task.id] = task;
  return { ...feed, batch: { ...message.facts, order, notices, tasks }, critical: message.critical ?? feed.critical };
}

const copyTaskMap = (tasks: Batch["tasks"]): Batch["tasks"] => Object.assign(Object.create(null), tasks);

function connectWithRetry(
  batch: string | undefined,
  onMessage: (message: FeedMessage) => void,
  onDisconnect: () => void,
): () => void {
  let socket: WebSocket;
  let timer: ReturnType<typeof setTimeout> | undefined;
  let retryDelayMs = INITIAL_RETRY_MS;
  const connect = (): void => {
    socket = new WebSocket(`ws://${location.host}/live?${new URLSearchParams(batch ? { batch } : {})}`);
    socket.onmessage = ({ data }) => {
      retryDelayMs = INITIAL_RETRY_MS;
      onMessage(JSON.parse(data));
    };
    socket.onclose = () => {
      onDisconnect();
      timer = setTimeout(connect, retryDelayMs);
      retryDelayMs = Math.min(retryDelayMs * 2, MAX_RETRY_MS);
    };
  };
  connect();
  return () => {
    clearTimeout(timer);
    socket.onclose = null;
    socket.close();
  };
}
