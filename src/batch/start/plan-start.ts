import { readBatch } from "../../journal/read.js";
import { JournalReplayer } from "../../journal/replay.js";
import { type Batch, listTasks } from "../../journal/state.js";
import { getJournalPath } from "../../journal/store.js";
import type { LearnedEstimates } from "../../plan/estimate.js";
import type { Project } from "../../project/project.js";
import { InputError } from "../../support/errors.js";
import type { TaskSource } from "../../tasks/source.js";
import type { Task } from "../../tasks/task.js";
import { readLearnedEstimates } from "../duration-history.js";
import { NO_BATCH_MESSAGE } from "../find-batch.js";
import { getLandingMode } from "../landing/mode.js";
import type { BatchLandingStrategy, LandingPlan } from "../landing/strategy.js";
import type { DaemonRequest } from "../protocol.js";
import type { RunRequest } from "../request.js";
import { mergeRunRequests, readBatchInput, type StoredBatchInput } from "../stored-input.js";
import { type BatchInputs, readBatchInputs, readCheckout } from "./inputs.js";
import { findPreviousBatch, shouldResumeBatch } from "./previous-batch.js";
import { addUnfinishedTasks, selectTasks, type TaskSelection } from "./selection.js";

/** Everything that the start of a batch reads and decides, before it writes the branch or the journal. */
export interface BatchStartPlan extends BatchInputs, LandingPlan {
  /** The tasks as the resumed batch last stored them, by ID. */
  storedTasks: Map<string, Task>;
  selection: TaskSelection;
  strategy: BatchLandingStrategy;
  estimates: LearnedEstimates;
}

export interface PlanOptions {
  getStrategy(request: RunRequest, source: TaskSource): BatchLandingStrategy | Promise<BatchLandingStrategy>;
  /** The state of the running batch, if the plan adds tasks to one. */
  liveBatch?: Batch;
}

/** Plans the response to `message` from the checkout and the latest batch. Throws an InputError for invalid input. */
export async function planBatchStart(
  project: Project,
  message: DaemonRequest,
  { getStrategy, liveBatch }: PlanOptions,
): Promise<BatchStartPlan> {
  const { repo } = project;
  const checkout = await readCheckout(project);
  const latestBatch = liveBatch ?? readBatch(repo.store);
  if (!latestBatch && message.request.targets.length === 0) throw new InputError(NO_BATCH_MESSAGE);
  const resolved = await resolveRequest(project, message.request, checkout.branch, latestBatch, liveBatch);
  const { batch, request, inputs } = resolved;

  const strategy = await getStrategy(request, inputs.source);
  const { order: command } = message;
  if (command && "id" in command && command.type !== "skip") strategy.unblockTasks([command.id]);
  const mayInherit = !batch && !request.fresh && !request.branch;
  const previousBatch = mayInherit
    ? findPreviousBatch(repo.store, getLandingMode(request), inputs.backlogName, checkout.branch, latestBatch)
    : undefined;
  const targetRequest = { ...inputs, request, checkout, batch, previousBatch };
  const tasks = await strategy.syncBacklog(inputs.backlog.tasks, targetRequest);
  const [target, reservations] = await Promise.all([
    strategy.planTarget(tasks, targetRequest),
    strategy.getReservations(tasks),
  ]);

  const records = batch ? listTasks(batch) : [];
  const doneIds = records.flatMap(({ id, state }) => (state === "done" ? id : []));
  const estimates = readLearnedEstimates(repo.store);
  const selection = selectTasks({ ...inputs.backlog, tasks }, request, {
    root: repo.root,
    landed: new Set([...(target.branchState?.landed.keys() ?? []), ...doneIds]),
    members: records.flatMap(({ id, state }) => (state === "done" ? [] : id)),
    estimates,
    reservations,
  });
  return {
    ...targetRequest,
    ...target,
    storedTasks: new Map(resolved.storedInput?.tasks.map((task) => [task.id, task])),
    selection: addUnfinishedTasks(selection, previousBatch),
    strategy,
    estimates,
  };
}

interface ResolvedRequest {
  /** Undefined if the request starts a new batch. */
  batch?: Batch;
  storedInput?: StoredBatchInput;
  /** Merged with the request of `batch`. */
  request: RunRequest;
  inputs: BatchInputs;
}

/** Finds the batch that `newRequest` resumes, if any, and reads the tasks and settings for it. */
async function resolveRequest(
  project: Project,
  newRequest: RunRequest,
  workingBranch: string | null,
  latestBatch?: Batch,
  liveBatch?: Batch,
): Promise<ResolvedRequest> {
  const { store } = project.repo;
  if (latestBatch && (liveBatch || shouldResumeBatch(latestBatch, newRequest, workingBranch))) {
    // New entries must follow from the journal, in which the tasks of a crashed batch are still running.
    const batch = liveBatch ?? new JournalReplayer(getJournalPath(store, latestBatch.id)).advance();
    const storedInput = readBatchInput(store, batch.id);
    const request = mergeRunRequests(storedInput.request, newRequest);
    const inputs = await readBatchInputs(project, request, workingBranch, { batch, stored: storedInput });
    const isCompatible = inputs.backlogName === batch.backlog && (inputs.isCheckoutCurrent || !liveBatch);
    if (isCompatible || newRequest.targets.length === 0) return { batch, storedInput, request, inputs };
    if (liveBatch)
      throw new InputError(
        `Batch ${batch.id} is running here, from ${batch.workingBranch ?? "a detached HEAD"}, on its ${batch.backlog}. Wait for it, or stop it with: orch abort`,
      );
  }
  return { request: newRequest, inputs: await readBatchInputs(project, newRequest, workingBranch) };
}
