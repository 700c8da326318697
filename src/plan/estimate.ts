import type { Size, Task } from "../tasks/task.js";

/** Milliseconds that a task of each size takes in this project. */
export type LearnedEstimates = Partial<Record<Size, number>>;

export interface LandedTaskDuration {
  size: Size;
  milliseconds: number;
}

const WEIGHTS: Record<Size, number> = { S: 1, M: 2, L: 4 };
const SMALL_TASK_MS = 10 * 60_000;
const SMALL_SCRIPT_MS = 5_000;
/** Older samples do not reflect the current agent and project. */
export const MAX_ESTIMATE_SAMPLES = 100;
/** A size with fewer samples is estimated from the samples of all sizes. */
const MIN_SAMPLES_PER_SIZE = 3;

/** Milliseconds from a task's start until it has landed. */
export function estimateDuration(
  { size, agent }: Pick<Task, "size" | "agent">,
  learned: LearnedEstimates = {},
): number {
  if (agent === "shell") return WEIGHTS[size] * SMALL_SCRIPT_MS;
  return learned[size] ?? WEIGHTS[size] * SMALL_TASK_MS;
}

/** Learns from landed tasks, oldest first. A batch's time is a sum, so this takes means rather than medians. */
export function learnEstimates(landed: readonly LandedTaskDuration[]): LearnedEstimates {
  const recent = landed.filter(({ milliseconds }) => milliseconds > 0).slice(-MAX_ESTIMATE_SAMPLES);
  if (recent.length === 0) return {};
  const getDurationPerWeight = (tasks: typeof recent): number =>
    tasks.reduce((sum, task) => sum + task.milliseconds, 0) / tasks.reduce((sum, task) => sum + WEIGHTS[task.size], 0);
  const learnSize = (size: Size): number => {
    const samples = recent.filter((task) => task.size === size);
    return Math.ceil(getDurationPerWeight(samples.length >= MIN_SAMPLES_PER_SIZE ? samples : recent) * WEIGHTS[size]);
  };
  return { S: learnSize("S"), M: learnSize("M"), L: learnSize("L") };
}
