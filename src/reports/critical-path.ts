import { getDurationRatio, getElapsedTime } from "../journal/selectors.js";
import { type Batch, listTasks } from "../journal/state.js";
import { findCriticalPath } from "../plan/waves.js";

/** The longest dependency chain, weighted by measured durations where they are known and by estimates otherwise. */
export function getCriticalPath(batch: Batch): string[] {
  const durationRatio = getDurationRatio(batch, batch.updatedAt);
  const hasEnded = batch.state === "finished" || batch.state === "aborted";
  return findCriticalPath(listTasks(batch), (task) => {
    const isPending = !hasEnded && ["waiting", "running", "landing"].includes(task.state);
    return Math.max(getElapsedTime(task, batch.updatedAt), isPending ? task.estimate * durationRatio : 0);
  });
}
