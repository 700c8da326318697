import type { JournalEvent } from "../../journal/events.js";
import { listUnmetDependencies } from "../../journal/selectors.js";
import { type Batch, listTasks } from "../../journal/state.js";
import { formatList } from "../../support/text.js";

/** Events that set each waiting task's reason to its unmet dependencies. */
export function createWaitingEvents(batch: Batch): JournalEvent[] {
  const describeDependency = (id: string): string =>
    `${id} (${batch.tasks[id]?.state ?? "unfinished, and not in this batch: add it, or use --with-deps"})`;
  return listTasks(batch).flatMap((task) => {
    const unmetDependencies = task.state === "waiting" ? listUnmetDependencies(task, batch) : [];
    const reason = `Waits for ${formatList(unmetDependencies.map(describeDependency))}.`;
    return unmetDependencies.length > 0 && task.reason !== reason
      ? { type: "task.stopped" as const, id: task.id, state: "waiting" as const, reason }
      : [];
  });
}
