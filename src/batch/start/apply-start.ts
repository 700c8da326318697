import {
  type ControlCommand,
  createControlEvents,
  findTask,
  type TaskControlCommand,
} from "../../engine/batch/control-commands.js";
import { findSavedWork } from "../../engine/batch/saved-work.js";
import type { Repo } from "../../git/repo.js";
import { Journal } from "../../journal/append.js";
import { JOURNAL_VERSION, type JournalEvent } from "../../journal/events.js";
import { markInterrupted } from "../../journal/reducer.js";
import type { TaskRecord } from "../../journal/state.js";
import type { Project } from "../../project/project.js";
import { InputError } from "../../support/errors.js";
import type { Mask } from "../../support/secrets.js";
import type { Task } from "../../tasks/task.js";
import { getLandingMode } from "../landing/mode.js";
import type { CommitOptions } from "../landing/strategy.js";
import { hasNamedTargets } from "../request.js";
import { requireAgents } from "../settings.js";
import { writeBatchInput } from "../stored-input.js";
import type { BatchStartPlan } from "./plan-start.js";
import { createBatchId, getInheritedEvents, isHeldByUser, listUnfinishedTasks } from "./previous-batch.js";
import { reconcileTasks } from "./reconcile-tasks.js";

export interface StartedBatch {
  journal: Journal;
  tasks: Map<string, Task>;
}

export interface ApplyOptions extends CommitOptions {
  mask: Mask;
  /** The control command that the batch is resumed for. */
  command?: ControlCommand;
}

/** Validates `plan`, and then writes the target branch, `input.json` and the journal. */
export async function applyBatchStartPlan(
  project: Project,
  plan: BatchStartPlan,
  options: ApplyOptions,
): Promise<StartedBatch> {
  const { repo, mask } = options;
  const { batch, request, settings, checkout, strategy } = plan;
  validatePlan(project, plan, options);

  const id = batch?.id ?? createBatchId(repo.store, request.channel, Date.now());
  const target = await strategy.startBatch(id, plan, plan.selection.tasks, options);
  const tasks = storeBatchInput(repo, id, plan);
  const events = [...getReconcileEvents(plan, target.tip, { isLive: false }), ...target.events];
  const { lanes, verify } = settings;
  if (batch) {
    const journal = new Journal(repo.store, id, mask);
    for (const event of [{ type: "batch.resumed" as const, lanes, verify }, ...events]) journal.append(event);
    return { journal, tasks };
  }
  const startEvent: JournalEvent = {
    type: "batch.started",
    version: JOURNAL_VERSION,
    id,
    branch: target.branch,
    landing: getLandingMode(request).kind,
    workingBranch: checkout.branch,
    checkout: repo.root,
    backlog: plan.backlogName,
    base: checkout.head,
    lanes,
    verify,
  };
  const inheritedEvents = await listInheritedEvents(repo, plan);
  return { journal: Journal.create(repo.store, id, mask, [startEvent, ...events, ...inheritedEvents]), tasks };
}

function validatePlan({ config }: Project, plan: BatchStartPlan, { repo, command }: ApplyOptions): void {
  const { batch, request, selection, settings } = plan;
  const openTasks = selection.tasks.filter(({ state }) => state === "open");
  if (command?.type !== "accept" && !request.options.temporal && !config.temporal)
    requireAgents(settings, openTasks, repo.env);
  if (command && "id" in command) validateCommand(plan, command);
  const { stopAfterTask } = request;
  if (stopAfterTask && !selection.tasks.some(({ id }) => id.toLowerCase() === stopAfterTask.toLowerCase()))
    throw new InputError(`--stop-after-task names ${stopAfterTask}, which is not among the tasks to run.`);
  if (!batch) plan.strategy.validateCheckout(plan, [...selection.backlog.values()]);
}

/** Throws if `command` is invalid in its task's state, so that the batch is not resumed for it. */
function validateCommand({ batch, selection }: BatchStartPlan, command: TaskControlCommand): void {
  const record = batch && findTask(markInterrupted(batch), command.id);
  if (record) createControlEvents(record, command, selection.backlog.get(record.id));
}

async function listInheritedEvents(repo: Repo, { previousBatch, selection }: BatchStartPlan): Promise<JournalEvent[]> {
  if (!previousBatch) return [];
  const openIds = new Set(selection.tasks.flatMap(({ id, state }) => (state === "open" ? id : [])));
  const requestedIds = new Set(selection.requestedIds);
  const events: JournalEvent[] = [];
  for (const task of listUnfinishedTasks(previousBatch).filter(({ id }) => openIds.has(id))) {
    const checkpoint = await findSavedWork(repo, previousBatch.id, task);
    events.push(...getInheritedEvents(task, checkpoint, requestedIds.has(task.id)));
  }
  return events;
}

/** Returns the events that make the journal match `plan`. `isLive` is true if the batch is already running. */
export function getReconcileEvents(plan: BatchStartPlan, tip: string, { isLive }: { isLive: boolean }): JournalEvent[] {
  const { selection, batch, storedTasks, branchState, request, estimates, strategy } = plan;
  const namedIds = new Set(hasNamedTargets(request) ? selection.requestedIds : []);
  const shouldRetry = (task: TaskRecord): boolean =>
    !isHeldByUser(task) && (namedIds.has(task.id) || (!isLive && strategy.shouldRetryOnResume(task)));
  const landed = branchState?.landed ?? new Map();
  return reconcileTasks(selection, { batch, isLive, storedTasks, landed, tip, shouldRetry, estimates });
}

/** Writes the `input.json` of batch `batchId`, and returns its tasks by ID. */
export function storeBatchInput(repo: Repo, batchId: string, plan: BatchStartPlan): Map<string, Task> {
  const { storedTasks, selection, request, source, settings } = plan;
  const tasks = new Map([...storedTasks, ...selection.tasks.map((task) => [task.id, task] as const)]);
  writeBatchInput(repo.store, batchId, { request, source: source.name, settings, tasks: [...tasks.values()] });
  return tasks;
}
