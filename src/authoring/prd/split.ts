import * as z from "zod";
import { promptForJson } from "../answer.js";
import { buildPrompt, type PlannerPromptFunction } from "../planner.js";
import prompt from "../prompts/split.md?raw";
import taskFormat from "../prompts/task-format.md?raw";
import { type RepairResult, repairTasks } from "./repair.js";
import { type PlannedTask, plannedTasksSchema } from "./schema.js";

/** Tasks of at least this complexity are too large for one worker context. */
export const SPLIT_COMPLEXITY_THRESHOLD = 8;
export const MAX_PARTS = 12;

/** The parts of a task. They depend only on each other. */
export async function requestSubtasks(
  ask: PlannerPromptFunction,
  material: Record<string, unknown>,
  parts?: number,
): Promise<RepairResult> {
  const schema = z.object({ tasks: plannedTasksSchema.min(parts ?? 2).max(parts ?? MAX_PARTS) });
  const question = buildPrompt(`${prompt}\n${taskFormat}`, { "number-of-parts": parts, ...material });
  return repairTasks((await promptForJson(ask, question, schema)).tasks, []);
}

/** The keys that no other of these tasks depends on. */
export const listTerminalKeys = (tasks: readonly PlannedTask[]): string[] =>
  tasks.map((task) => task.key).filter((key) => !tasks.some((task) => task.dependsOn.includes(key)));

/** Replaces the task `key` with `parts`, which inherit its dependencies, dependents and requirements. */
export function replaceWithParts(
  tasks: readonly PlannedTask[],
  key: string,
  parts: readonly PlannedTask[],
): PlannedTask[] {
  const qualifyKey = (part: string): string => `${key}/${part}`;
  const expandParent = (parent: PlannedTask): PlannedTask[] => {
    const uncovered = parent.covers.filter((id) => !parts.some((part) => part.covers.includes(id)));
    return parts.map((part) => ({
      ...part,
      key: qualifyKey(part.key),
      phase: parent.phase,
      dependsOn: part.dependsOn.length > 0 ? part.dependsOn.map(qualifyKey) : parent.dependsOn,
      covers: [...part.covers.filter((id) => parent.covers.includes(id)), ...uncovered],
    }));
  };
  return tasks.flatMap((task) =>
    task.key === key
      ? expandParent(task)
      : {
          ...task,
          dependsOn: task.dependsOn.flatMap((dependency) =>
            dependency === key ? listTerminalKeys(parts).map(qualifyKey) : dependency,
          ),
        },
  );
}
