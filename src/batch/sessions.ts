import { describeActivity, listActiveTasks } from "../journal/selectors.js";
import { getLaneDirectory } from "../worktrees/location.js";
import type { BatchHandle } from "./find-batch.js";

/** A lane that is in use. The field names are those of `orch sessions --json`. */
export interface LaneSession {
  lane: number;
  id: string;
  activity: string;
  /** The name of a remote machine, or the directory of a local lane. */
  place: string;
}

export function listLaneSessions({ repo, batch }: BatchHandle): LaneSession[] {
  return listActiveTasks(batch).map((task) => {
    const lane = task.lane ?? 0;
    return { lane, id: task.id, activity: describeActivity(task), place: task.machine ?? getLaneDirectory(repo, lane) };
  });
}
