import type { VNode } from "preact";
import type { TaskState } from "../../src/journal/events.js";
import { countCheckboxes } from "../../src/journal/selectors.js";
import type { TaskRecord } from "../../src/journal/state.js";

const PATHS = {
  play: "M5 3.2v9.6l7.5-4.8z",
  pause: "M5.5 3.5v9m5-9v9",
  stop: "M4 4h8v8H4z",
  merge: "M4.5 5.5v8m0-8a1.5 1.5 0 1 0 0-3 1.5 1.5 0 0 0 0 3m0 0c0 3 3 4 6 4m0 0a1.5 1.5 0 1 0 3 0 1.5 1.5 0 0 0-3 0",
  close: "m4 4 8 8m0-8-8 8",
  chevron: "m6 4 4 4-4 4",
  theme: "M8 2.5a5.5 5.5 0 1 0 0 11 5.5 5.5 0 0 0 0-11v11m0-8.5h2.5M8 7h4M8 9h4m-4 2h2.5",
  keys: "M2 4.5h12v7.5H2zm3.5 5h5M4.5 7h.01M7 7h.01M9 7h.01m2.5 0h.01",
  search: "M7 11.5a4.5 4.5 0 1 0 0-9 4.5 4.5 0 0 0 0 9m3.3-1.2 3.2 3.2",
};

export type IconName = keyof typeof PATHS;

export const Icon = ({ name }: { name: IconName }): VNode => (
  <svg class={`icon ${name}`} viewBox="0 0 16 16" aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

/** Each state has a shape as well as a colour. */
const MARKS: Partial<Record<TaskState, string>> = {
  done: "m5.2 8.2 2 2 3.6-4.2",
  failed: "m5.7 5.7 4.6 4.6m0-4.6-4.6 4.6",
  blocked: "M8 4.8v3.8m0 2.5v.1",
  skipped: "M5.2 8h5.6",
};

export function StateIcon({ state, ratio = 0.5 }: { state: TaskState; ratio?: number }): VNode {
  const mark = MARKS[state];
  return (
    <svg class={`state-icon ${state}`} viewBox="0 0 16 16" role="img" aria-label={state}>
      <circle class={mark ? "disc" : "ring"} cx="8" cy="8" r="6.25" />
      {mark && <path d={mark} />}
      {!mark && state !== "waiting" && (
        <circle class="pie" cx="8" cy="8" r="2" pathLength={1} stroke-dasharray={`${Math.max(ratio, 0.08)} 1`} />
      )}
    </svg>
  );
}

export function getProgressRatio(task: TaskRecord): number {
  const { ticked, boxes } = countCheckboxes(task);
  return boxes > 0 ? ticked / boxes : 0;
}

export const TaskIcon = ({ task }: { task: TaskRecord }): VNode => (
  <StateIcon state={task.state} ratio={getProgressRatio(task)} />
);
