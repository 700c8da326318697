import type { Priority } from "../../tasks/task.js";

/** "Blocked", "status: blocked" and "blocked_by_design", but neither "unblocked" nor "not blocked". */
export const isBlockedLabel = (label: string): boolean => /(?<![a-z]|not.|un.)blocked(?![a-z])/i.test(label);

export const formatBlockedReason = (label: string): string => `It is marked "${label}" in the tracker.`;

const PRIORITIES: [Priority, RegExp][] = [
  ["critical", /\b(?:critical|urgent|highest|blocker|p0)\b/i],
  ["high", /\b(?:high|major|p1)\b/i],
  ["medium", /\b(?:medium|normal|p2)\b/i],
  ["low", /\b(?:low|lowest|minor|trivial|p[3-5])\b/i],
];

export const parsePriority = (name = ""): Priority | undefined => PRIORITIES.find(([, word]) => word.test(name))?.[0];

/** "priority: high" and "P1" set a priority; "high contrast" does not. */
export const findPriorityInLabels = (labels: readonly string[]): Priority | undefined =>
  parsePriority(labels.filter((label) => /\bprio|^p\d\b|^(?:urgent|critical)$/i.test(label)).join(" "));

const ABANDONED = /won.?t|\bnot\b|cannot|cancel|reject|declin|duplicate|invalid|obsolete|abandon/i;

/** Selects the final state that means completed, as opposed to abandoned. */
export function findDoneState<T>(states: readonly T[], getName: (state: T) => string): T | undefined {
  const candidates = states.filter((state) => !ABANDONED.test(getName(state)));
  return candidates.find((state) => /\bdone\b/i.test(getName(state))) ?? candidates[0];
}
