import type { Task } from "../tasks/task.js";
import { Frontier } from "./frontier.js";

type Duration = (task: Task) => number;

/** Simulates a batch's duration. Tasks are ranked by `estimate`, and run for their `actual` duration. */
export function simulateDuration(tasks: readonly Task[], lanes: number, estimate: Duration, actual = estimate): number {
  const frontier = new Frontier(estimate);
  frontier.add(tasks);
  let running: { id: string; end: number }[] = [];
  let now = 0;
  do {
    for (const { id, end } of running) if (end <= now) frontier.markLanded(id);
    running = running.filter(({ end }) => end > now);
    while (running.length < lanes) {
      const task = frontier.takeNext();
      if (!task) break;
      running.push({ id: task.id, end: now + actual(task) });
    }
    if (running.length > 0) now = Math.min(...running.map(({ end }) => end));
  } while (running.length > 0);
  return now;
}
