import type { Size } from "../tasks/task.js";

export const DURATIONS = {
  short: { size: "S", points: 1 },
  medium: { size: "M", points: 3 },
  long: { size: "L", points: 5 },
} as const;

export type Duration = keyof typeof DURATIONS;

export interface EffortEstimate {
  /** From 1 to 10. Computed from the other fields if absent. */
  complexity?: number;
  time?: Duration;
  /** Used if `time` is absent. */
  size?: Size;
  /** Expected tool calls, 5 by default. */
  toolCalls?: number;
  /** Choices that the task leaves open, 0 by default. */
  decisions?: number;
}

/** Uses task-workflow's formula, so that tasks migrated from it keep their order. */
export function computeComplexity({ complexity, time, size, toolCalls = 5, decisions = 0 }: EffortEstimate): number {
  const { points } =
    (time && DURATIONS[time]) ?? Object.values(DURATIONS).find((each) => each.size === size) ?? DURATIONS.medium;
  return complexity ?? Math.round(Math.min(10, points + Math.min(3, toolCalls / 5) + 2 * decisions) * 10) / 10;
}
