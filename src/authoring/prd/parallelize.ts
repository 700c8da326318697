import * as z from "zod";
import { computeWaves } from "../../plan/waves.js";
import { parseAnswer } from "../answer.js";
import { lineSchema } from "../field-schemas.js";
import { buildPrompt, type PlannerPromptFunction } from "../planner.js";
import prompt from "../prompts/widen.md?raw";
import { type ExistingTask, repairTasks } from "./repair.js";
import type { PlannedTask } from "./schema.js";

/** Computes the waves of `tasks`, ignoring dependencies on other tasks. */
export function computePlanWaves(tasks: readonly PlannedTask[]): string[][] {
  const keys = new Set(tasks.map((task) => task.key));
  return computeWaves(
    tasks.map((task) => ({ id: task.key, dependsOn: task.dependsOn.filter((key) => keys.has(key)) })),
  );
}

/** Planners tend to chain tasks in the order in which they wrote them, which leaves all lanes but one idle. */
export const isMostlySerial = (tasks: readonly PlannedTask[]): boolean =>
  tasks.length >= 4 && computePlanWaves(tasks).length > tasks.length * 0.75;

const dependenciesSchema = z.object({ dependsOn: z.record(z.string(), z.array(lineSchema)) });

/** Asks the planner for minimal dependencies, and uses them only if they are valid and reduce the wave count. */
export async function relaxDependencies(
  ask: PlannerPromptFunction,
  tasks: PlannedTask[],
  known: readonly ExistingTask[],
): Promise<PlannedTask[]> {
  const result = parseAnswer(await ask(buildPrompt(prompt, { tasks })), dependenciesSchema);
  if ("error" in result) return tasks;
  const dependencies = new Map(Object.entries(result.value.dependsOn));
  const relaxed = tasks.map((task) => ({ ...task, dependsOn: dependencies.get(task.key) ?? task.dependsOn }));
  const repaired = repairTasks(relaxed, known);
  return repaired.notes.length === 0 && computePlanWaves(repaired.tasks).length < computePlanWaves(tasks).length
    ? repaired.tasks
    : tasks;
}
