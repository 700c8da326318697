import { mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { omitUndefined } from "../config/load.js";
import type { Settings } from "../engine/settings.js";
import { getBatchDirectory } from "../journal/store.js";
import type { SourceChoice } from "../project/backlog.js";
import type { Task } from "../tasks/task.js";
import type { RunRequest } from "./request.js";

/** The content of a batch's `input.json`. */
export interface StoredBatchInput {
  request: RunRequest;
  source: string;
  /** For a resume after the user has switched to a branch that lacks the config or the tasks. */
  settings: Settings;
  tasks: Task[];
}

const getInputPath = (store: string, batch: string): string => join(getBatchDirectory(store, batch), "input.json");

export function readBatchInput(store: string, batch: string): StoredBatchInput {
  const stored: StoredBatchInput = JSON.parse(readFileSync(getInputPath(store, batch), "utf8"));
  // Format 1 lacks these settings.
  const defaults = {
    detected: { verify: false, setup: false },
    sandbox: stored.settings.agents.worker.sandbox,
    sandboxPaths: { read: [], write: [] },
  };
  return { ...stored, settings: { ...defaults, ...stored.settings } };
}

export function writeBatchInput(store: string, batch: string, stored: StoredBatchInput): void {
  mkdirSync(getBatchDirectory(store, batch), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(getInputPath(store, batch), JSON.stringify(stored), { fsync: false });
}

/** Merges the options of `next` over those of `first`. The targets and stop conditions come only from `next`. */
export function mergeRunRequests(first: RunRequest, next: RunRequest): RunRequest {
  const tasks = new Map([...(first.tasks ?? []), ...(next.tasks ?? [])].map((task) => [task.id, task]));
  const { landing, branch, loop, pi, skip } = first;
  return {
    ...{ landing, branch, loop, pi, skip: next.targets.length > 0 ? undefined : skip },
    ...(omitUndefined(next) as RunRequest),
    options: { ...first.options, ...omitUndefined(next.options) },
    briefs: { ...first.briefs, ...next.briefs },
    tasks: [...tasks.values()],
  };
}

/** Where a batch's tasks came from. The user may have switched Task Master's tag since. */
export const getSourceChoice = ({ source, request, tasks }: StoredBatchInput): SourceChoice => ({
  source,
  tag: request.options.tag ?? getTag(source, tasks),
});

const getTag = (source: string, tasks: readonly Task[]): string | undefined =>
  source === "taskmaster" ? tasks[0]?.area : undefined;

/** Identifies a backlog, because task IDs repeat across sources and tags. */
export const getBacklogName = (source: string, tasks: readonly Task[]): string =>
  [source, getTag(source, tasks)].filter(Boolean).join(":");
