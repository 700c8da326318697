import PQueue from "p-queue";
import type * as z from "zod";
import { formatCount } from "../../support/text.js";
import { promptForJson } from "../answer.js";
import { buildPrompt, type PlannerPromptFunction } from "../planner.js";
import planPrompt from "../prompts/plan.md?raw";
import replanPrompt from "../prompts/replan.md?raw";
import taskFormat from "../prompts/task-format.md?raw";
import { checkRequirements, dropImplementedTasks } from "./coverage.js";
import { isMostlySerial, relaxDependencies } from "./parallelize.js";
import { type ExistingTask, type RepairResult, repairTasks } from "./repair.js";
import { researchCodebase } from "./research.js";
import {
  computeRevision,
  filterPermittedTasks,
  type PlanRevision,
  type PreviousTask,
  restorePreviousKeys,
} from "./revise.js";
import { type PlannedTask, type PlannerOutput, planSchema, type Requirement } from "./schema.js";
import { replaceWithParts, requestSubtasks, SPLIT_COMPLEXITY_THRESHOLD } from "./split.js";

export interface PlanningRequest {
  document: string;
  /** Every task of the source. */
  backlog: (ExistingTask & { title: string; done: boolean })[];
  /** The result of an earlier run on the same document. */
  earlier?: { requirements: Requirement[]; tasks: PreviousTask[] };
  numTasks?: number;
  research: boolean;
  /** Whether a path names code of the project. */
  isCode(path: string): boolean;
  say(text: string): void;
}

export interface Proposal extends PlanRevision {
  title: string;
  requirements: Requirement[];
}

const SPLIT_CONCURRENCY = 4;
/** Limits the prompt's size. Done tasks are omitted first. */
const MAX_BACKLOG_TASKS_IN_PROMPT = 300;

/** Computes the tasks to add, change and remove for `request.document`. Writes no files. */
export async function createProposal(ask: PlannerPromptFunction, request: PlanningRequest): Promise<Proposal> {
  const earlier = request.earlier?.tasks ?? [];
  if (request.research) request.say("Researching the code…");
  const findings = request.research ? await researchCodebase(ask, request.document) : "";
  request.say("Planning…");
  const plan = await askForPlan(ask, request, findings);
  const requirements = checkRequirements(plan.requirements, request);
  const allowed = filterPermittedTasks(restorePreviousKeys(plan, earlier), earlier);
  const repaired = repairTasks(allowed.tasks, request.backlog);
  const unbuilt = dropImplementedTasks(repaired.tasks, requirements);
  const isSerial = !request.earlier && isMostlySerial(unbuilt.tasks);
  if (isSerial) request.say("The tasks form a chain. Looking for work that can run in parallel…");
  const parallelized = isSerial ? await relaxDependencies(ask, unbuilt.tasks, request.backlog) : unbuilt.tasks;
  const split = await splitComplexTasks(ask, parallelized, request, findings);
  const revision = computeRevision({ ...plan, tasks: split.tasks }, earlier, request.backlog);
  const notes = [allowed, repaired, unbuilt, split, revision].flatMap((stage) => stage.notes);
  return { ...revision, title: plan.title, requirements, notes };
}

function askForPlan(ask: PlannerPromptFunction, request: PlanningRequest, findings: string): Promise<PlannerOutput> {
  const earlierKeys = new Set(request.earlier?.tasks.map(({ task }) => task.key));
  const others = request.backlog
    .filter((task) => !earlierKeys.has(task.id))
    .sort((a, b) => Number(b.done) - Number(a.done));
  const prompt = buildPrompt([planPrompt, taskFormat, request.earlier ? replanPrompt : ""].join("\n"), {
    "number-of-tasks": request.numTasks,
    backlog: others.slice(-MAX_BACKLOG_TASKS_IN_PROMPT).map(({ id, title, done }) => ({ id, title, done })),
    "earlier-requirements": request.earlier?.requirements,
    "earlier-tasks": request.earlier?.tasks.map(({ task, frozen }) => ({ ...task, frozen })),
    findings,
    document: request.document,
  });
  const validatePlan = ({ tasks }: PlannerOutput, context: z.RefinementCtx): void => {
    const newTasks = tasks.filter((task) => !earlierKeys.has(task.key));
    if (request.numTasks && newTasks.length > request.numTasks) {
      context.addIssue(`There are ${newTasks.length} new tasks, and at most ${request.numTasks} were requested.`);
    }
    const conflicting = newTasks.find((task) => others.some(({ id }) => id.toLowerCase() === task.key.toLowerCase()));
    if (conflicting)
      context.addIssue(`The key "${conflicting.key}" is the ID of a task in the backlog. Use a word as the key.`);
  };
  return promptForJson(ask, prompt, planSchema.superRefine(validatePlan));
}

/** Splits only new tasks, and none if `request.numTasks` is set. */
async function splitComplexTasks(
  ask: PlannerPromptFunction,
  tasks: PlannedTask[],
  request: PlanningRequest,
  findings: string,
): Promise<RepairResult> {
  const isNew = (task: PlannedTask): boolean => !request.backlog.some(({ id }) => id === task.key);
  const complex = request.numTasks
    ? []
    : tasks.filter((task) => task.complexity >= SPLIT_COMPLEXITY_THRESHOLD && isNew(task));
  if (complex.length > 0) request.say(`Splitting ${formatCount(complex.length, "complex task")}…`);
  const splits = await new PQueue({ concurrency: SPLIT_CONCURRENCY }).addAll(
    complex.map((task) => async () => ({
      task,
      parts: await requestSubtasks(ask, { task, findings, document: request.document }),
    })),
  );
  return {
    tasks: splits.reduce((all, { task, parts }) => replaceWithParts(all, task.key, parts.tasks), tasks),
    notes: splits.flatMap(({ task, parts }) => [
      `"${task.title}" (complexity ${task.complexity}) was split into ${parts.tasks.length} tasks.`,
      ...parts.notes,
    ]),
  };
}
