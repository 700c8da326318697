// Read-only repository access for the dashboard server, which may not import src/git or src/worktrees.
import { join } from "node:path";
import { withNamespace } from "../git/lanes.js";
import { readFileAt } from "../git/objects.js";
import type { Repo } from "../git/repo.js";
import type { Batch, TaskRecord } from "../journal/state.js";
import { usesPullRequests } from "../reports/landing.js";
import { readText } from "../support/files.js";
import { getLaneDirectory } from "../worktrees/location.js";
import { listChannels } from "./find-batch.js";

export type { Repo };

export interface TaskHandle {
  repo: Repo;
  batch: Batch;
  task: TaskRecord;
}

/** The store directory of the main batch and of each channel. */
export const listStoreDirectories = (repo: Repo): string[] =>
  listChannels(repo).map((channel) => withNamespace(repo, channel).store);

/** Reads file `name` of the task folder from the first of: its local lane, landed commit, checkpoint, branch or base. */
export async function readTaskFile({ repo, batch, task }: TaskHandle, name: string): Promise<string | undefined> {
  const path = `${task.dir}/${name}`;
  const localLane = task.machine === undefined ? task.lane : undefined;
  let text = localLane === undefined ? undefined : readText(join(getLaneDirectory(repo, localLane), path));
  const branch = usesPullRequests(batch) ? undefined : batch.branch;
  for (const revision of [task.commit, task.checkpoint?.commit, branch, batch.base]) {
    if (revision) text ??= await readFileAt(repo, revision, path);
  }
  return text;
}
