import { type Checkpoint, getCheckpointRef, readCheckpoint } from "../../git/checkpoint.js";
import type { GitContext } from "../../git/run.js";
import type { TaskRecord } from "../../journal/state.js";

/** The checkpoint to resume `task` from. Refs take precedence, because a crash or takeover leaves the journal stale. */
export async function findSavedWork(
  context: GitContext,
  batchId: string,
  task: TaskRecord,
): Promise<Checkpoint | undefined> {
  const isUnstarted = task.spans.length === 0 && task.attempt === 1;
  for (let attempt = task.attempt; !isUnstarted && attempt >= task.freshSince; attempt--) {
    const work = await readCheckpoint(context, getCheckpointRef(batchId, task.id, attempt));
    if (work) return work;
  }
  return task.checkpoint;
}
