import type { Phase } from "../../src/journal/events.js";
import { type Batch, listTasks, type TaskRecord } from "../../src/journal/state.js";

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const TICK_STEPS = [SECOND, MINUTE].flatMap((unit) => [1, 2, 5, 10, 15, 30].map((n) => n * unit));
/** A longer gap in which all lanes are idle is omitted, so that an overnight pause does not fill the chart. */
const MAX_IDLE_GAP_MS = 2 * MINUTE;

/** A contiguous interval that a task spends in one lane. */
export interface LaneInterval {
  task: TaskRecord;
  lane: number;
  from: number;
  to: number;
  phases: { phase: Phase; length: number }[];
  last: boolean;
}

/** Times are counted from the batch's start, excluding `idleGaps`. */
export interface TimelineModel {
  lanes: { lane: number; intervals: LaneInterval[] }[];
  idleGaps: { at: number; length: number }[];
  end: number;
}

export function buildTimeline(batch: Batch, now: number): TimelineModel {
  const intervals = listTasks(batch)
    .flatMap((task) => listLaneIntervals(task, now))
    .sort((a, b) => a.from - b.from);
  const lanes = new Map<number, LaneInterval[]>();
  const idleGaps: TimelineModel["idleGaps"] = [];
  let [origin, latestEnd] = [batch.startedAt, batch.startedAt];
  for (const interval of intervals) {
    const idleMs = interval.from - latestEnd;
    if (idleMs > MAX_IDLE_GAP_MS) {
      idleGaps.push({ at: latestEnd - origin, length: idleMs });
      origin += idleMs;
    }
    latestEnd = Math.max(latestEnd, interval.to);
    if (!lanes.has(interval.lane)) lanes.set(interval.lane, []);
    lanes.get(interval.lane)?.push({ ...interval, from: interval.from - origin, to: interval.to - origin });
  }
  const rows = [...lanes]
    .map(([lane, laneIntervals]) => ({ lane, intervals: laneIntervals }))
    .sort((a, b) => a.lane - b.lane);
  return { lanes: rows, idleGaps, end: latestEnd - origin };
}

function listLaneIntervals(task: TaskRecord, now: number): LaneInterval[] {
  const intervals: LaneInterval[] = [];
  for (const { phase, lane, from, to = Math.max(now, from) } of task.spans) {
    const last = intervals.at(-1);
    const part = { phase, length: to - from };
    if (last?.lane === lane && last.to === from) {
      last.phases.push(part);
      last.to = to;
    } else intervals.push({ task, lane, from, to, phases: [part], last: false });
  }
  return intervals.map((interval) => ({ ...interval, last: interval === intervals.at(-1) }));
}

/** The shortest round step that covers `length` in at most `maxStepCount` steps. */
export const getTickStep = (length: number, maxStepCount: number): number =>
  TICK_STEPS.find((step) => step * maxStepCount >= length) ?? Math.ceil(length / maxStepCount / HOUR) * HOUR;

/** Exact, where `duration` would round two ticks to the same label. */
export function formatTickLabel(at: number): string {
  const parts = { h: Math.floor(at / HOUR), m: Math.floor(at / MINUTE) % 60, s: Math.floor(at / SECOND) % 60 };
  const labels = Object.entries(parts).flatMap(([unit, n]) => (n > 0 ? `${n}${unit}` : []));
  return labels.join(" ") || "0";
}
