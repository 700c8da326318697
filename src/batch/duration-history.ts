import { readBatch } from "../journal/read.js";
import { getElapsedTime } from "../journal/selectors.js";
import { listTasks, type TaskRecord } from "../journal/state.js";
import { listBatchIds } from "../journal/store.js";
import {
  estimateDuration,
  type LandedTaskDuration,
  type LearnedEstimates,
  learnEstimates,
  MAX_ESTIMATE_SAMPLES,
} from "../plan/estimate.js";
import { InputError } from "../support/errors.js";

const MAX_BATCHES = 10;

/** How long tasks of each size took in this repository's latest batches. */
export function readLearnedEstimates(store: string): LearnedEstimates {
  let landed: LandedTaskDuration[] = [];
  for (const id of listBatchIds(store).slice(-MAX_BATCHES).reverse()) {
    if (landed.length < MAX_ESTIMATE_SAMPLES) landed = [...readTaskDurations(store, id), ...landed];
  }
  return learnEstimates(landed);
}

function readTaskDurations(store: string, id: string): LandedTaskDuration[] {
  try {
    const batch = readBatch(store, id);
    if (!batch) return [];
    return listTasks(batch)
      .filter((task) => task.state === "done" && !isScriptEstimate(task))
      .map((task) => ({ size: task.size, milliseconds: getElapsedTime(task, batch.updatedAt) }));
  } catch (error) {
    // Estimates ignore a corrupt journal.
    if (error instanceof InputError) return [];
    throw error;
  }
}

/** Detects a shell task, whose duration says nothing about the agent's, by its fixed estimate. */
const isScriptEstimate = ({ size, estimate }: TaskRecord): boolean =>
  estimate === estimateDuration({ size, agent: "shell" });
