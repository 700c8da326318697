import type { BacklogEntry } from "../entry.js";
import type { PlanningDocument } from "./document.js";

/**
 * taskloop runs documents sequentially and skips blocked ones, so authors rely on the order. Each open task therefore
 * gets soft dependencies on the preceding open tasks, unless it declares its own dependencies.
 */
export function addSequentialDependencies(documents: readonly PlanningDocument[]): BacklogEntry[] {
  let latest: string[] = [];
  return documents.map(({ task, text, independent }) => {
    if (task.state !== "open") return { task, text };
    if (independent) {
      latest.push(task.id);
      return { task, text };
    }
    const dependencies = latest.map((id) => ({ id, soft: true, line: task.line }));
    latest = [task.id];
    return { task: { ...task, dependencies }, text };
  });
}
