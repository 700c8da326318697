import { toSingleLine, truncateText } from "../../support/text.js";
import type { Task } from "../../tasks/task.js";
import { promptForJson } from "../answer.js";
import { computeDigest, createSlug } from "../files.js";
import { buildPrompt, type PlannerPromptFunction } from "../planner.js";
import { repairTasks } from "../prd/repair.js";
import { type PlannedTask, plannedTaskSchema } from "../prd/schema.js";
import { buildTask } from "../prd/task-folders.js";
import prompt from "../prompts/adhoc.md?raw";
import taskFormat from "../prompts/task-format.md?raw";
import { ADHOC_PREFIX } from "./branch.js";

/** Returns a deterministic ID, so that equal requests share a reservation. A lossy slug gets a digest suffix. */
export function createAdhocId(request: string): string {
  const fullSlug = createSlug(request, Number.POSITIVE_INFINITY);
  const isLossless = fullSlug.length > 0 && fullSlug.length <= 34 && !/[^\P{L}\p{Script=Latin}]/u.test(request);
  return (
    ADHOC_PREFIX +
    (isLossless ? fullSlug : [createSlug(request, 27), computeDigest(request).slice(0, 6)].filter(Boolean).join("-"))
  );
}

function createTask(request: string, planned: PlannedTask): Task {
  const { task, prompt } = buildTask({ ...planned, key: createAdhocId(request), dependsOn: [] }, []);
  return { ...task, prompt };
}

/** Creates a one-step task whose description is `request` verbatim. */
export function createAdhocTask(request: string): Task {
  const title = truncateText(toSingleLine(request), 72);
  const criteria = ["What the mission asks for is done, and nothing else is changed"];
  return createTask(
    request,
    plannedTaskSchema.parse({ key: "-", title, description: request, complexity: 3, criteria }),
  );
}

/** The request as a researched task with steps and criteria. */
export async function researchAdhocTask(ask: PlannerPromptFunction, request: string): Promise<Task> {
  const answer = await promptForJson(ask, buildPrompt(`${prompt}\n${taskFormat}`, { request }), plannedTaskSchema);
  const [planned = answer] = repairTasks([answer], []).tasks;
  return createTask(request, { ...planned, description: `${request}\n\n${planned.description}` });
}
