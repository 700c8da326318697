import type { Batch, TaskRecord } from "../../src/journal/state.js";

/** The props of each tab of the task panel. `now` is in milliseconds since the epoch. */
export interface TaskProps {
  batch: Batch;
  task: TaskRecord;
  now: number;
}
