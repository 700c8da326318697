import type { BatchContext } from "../../engine/batch/context.js";
import type { Dispatcher } from "../../engine/batch/dispatcher.js";
import { type Project, reopenProject } from "../../project/project.js";
import { hasNamedTargets, type RunRequest } from "../request.js";
import { requireAgents } from "../settings.js";
import { getReconcileEvents, storeBatchInput } from "../start/apply-start.js";
import { type BatchStartPlan, planBatchStart } from "../start/plan-start.js";

interface LiveBatch {
  project: Project;
  context: BatchContext;
  /** The plan that the batch process started with. */
  plan: BatchStartPlan;
  dispatcher: Dispatcher;
}

export interface AddTasksResult {
  addedCount: number;
  plan: BatchStartPlan;
}

/** Reads the checkout again for a running batch: adds the targets of `request`, and reloads the tasks in `retryIds`. */
export async function addTasksToBatch(
  liveBatch: LiveBatch,
  request: RunRequest,
  retryIds: string[],
): Promise<AddTasksResult> {
  const { context, dispatcher } = liveBatch;
  const { repo, state, settings, sign } = context;
  const { strategy, request: startRequest } = liveBatch.plan;
  const project = await reopenProject(liveBatch.project);
  const options = { source: request.options.source, tag: request.options.tag };
  const message = { request: { ...request, options } };
  const plan = await planBatchStart(project, message, { getStrategy: () => strategy, liveBatch: state });
  const { selection } = plan;
  const newTasks = selection.tasks.filter(({ id }) => !state.tasks[id]);
  if (!startRequest.options.temporal && !project.config.temporal) requireAgents(settings, newTasks, repo.env);

  const namedIds = new Set([...retryIds, ...(hasNamedTargets(request) ? selection.requestedIds : [])]);
  const tasks = selection.tasks.filter(
    ({ id }) => !state.tasks[id] || (namedIds.has(id) && !dispatcher.active.has(id)),
  );
  await strategy.addTasks(plan, tasks, { repo, sign });
  for (const [id, task] of storeBatchInput(repo, state.id, { ...plan, settings }))
    if (!dispatcher.active.has(id)) context.tasks.set(id, task);
  Object.assign(context.briefs, request.briefs);
  for (const event of getReconcileEvents(plan, await strategy.tip(), { isLive: true })) context.record(event);
  dispatcher.sync();
  return { addedCount: newTasks.length, plan };
}
