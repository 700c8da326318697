import { groupReservationsByTask } from "../../authoring/dev/branch.js";
import type { LandingRequest } from "../../engine/landing.js";
import type { LandedOutcome, ReworkOutcome, TaskStop } from "../../engine/outcome.js";
import { createBranchName } from "../../git/branch-prefix.js";
import { getBranchRef, updateRef } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";
import { listLocalReservations } from "../../git/reservations.js";
import type { Batch } from "../../journal/state.js";
import { MergeQueue } from "../../landing/queue/merge-queue.js";
import { OrchBranch } from "../../landing/queue/orch-branch.js";
import { getErrorMessage, InputError } from "../../support/errors.js";
import { formatList } from "../../support/text.js";
import type { Task } from "../../tasks/task.js";
import { syncMergedTasks } from "../report-merged.js";
import {
  type BranchState,
  getLastLandedCommit,
  isIntegrated,
  mergeCheckout,
  readBranchState,
  rejectDirtyCheckout,
} from "../start/start-branch.js";
import type {
  BatchLandingStrategy,
  CommitOptions,
  LandingContext,
  LandingPlan,
  LandingStart,
  TargetPlan,
  TargetRequest,
} from "./strategy.js";

/** Lands tasks on a local orch branch, through the merge queue. */
export class BranchStrategy implements BatchLandingStrategy {
  readonly #context: LandingContext;
  #queue: MergeQueue | undefined;

  constructor(context: LandingContext) {
    this.#context = context;
  }

  tip(): Promise<string> {
    return this.#getQueue().tip();
  }

  land(request: LandingRequest): Promise<LandedOutcome | ReworkOutcome | TaskStop> {
    return this.#getQueue().land(request);
  }

  syncBacklog(tasks: Task[], { source, batch, previousBatch }: TargetRequest): Promise<Task[]> {
    return syncMergedTasks(this.#context.project.repo, source, tasks, batch ?? previousBatch);
  }

  async planTarget(tasks: readonly Task[], input: TargetRequest): Promise<TargetPlan> {
    const { repo } = this.#context.project;
    const { request, batch, previousBatch, checkout } = input;
    const branch = batch?.branch ?? request.branch ?? previousBatch?.branch;
    if (!branch) return {};
    const branchState = await readBranchState(repo, branch, getBaseCommit(input));
    if (batch && !branchState) await rejectLostBranch(repo, batch, checkout.head);
    return previousBatch && !hasUnintegratedTasks(branchState, tasks) ? {} : { branch, branchState };
  }

  async getReservations(tasks: Task[]): Promise<ReadonlyMap<string, string[]>> {
    const { project, request } = this.#context;
    return request.channel
      ? new Map()
      : groupReservationsByTask(tasks, await listLocalReservations(project.repo).catch(() => []));
  }

  validateCheckout({ request, checkout, source }: LandingPlan, backlog: Task[]): void {
    if (request.options.allowDirty) return;
    rejectDirtyCheckout(checkout, [
      ...this.#context.project.config.areas.map(({ path }) => path),
      ...source.paths(backlog),
    ]);
  }

  async startBatch(batchId: string, plan: LandingPlan, tasks: Task[], options: CommitOptions): Promise<LandingStart> {
    const { repo, sign } = options;
    const { branchState, checkout, source } = plan;
    const branch = plan.branch ?? (await createBranchName(repo, "orch", batchId));
    const startCommit = branchState?.tip ?? getBaseCommit(plan);
    const merge =
      plan.isCheckoutCurrent && checkout.branch !== branch
        ? await mergeCheckout(repo, startCommit, checkout.head, source.paths(tasks), sign)
        : { commit: startCommit };
    const conflict = "conflicts" in merge ? formatConflict(branch, merge.conflicts) : undefined;
    if (conflict && !plan.batch) {
      throw new InputError(
        `${conflict} It holds tasks that you have not integrated.\n  Run orch integrate first, or leave it behind with --no-resume.`,
      );
    }
    const tip = "commit" in merge ? merge.commit : startCommit;
    if (tip !== branchState?.tip) {
      await updateRef(repo, getBranchRef(branch), tip, branchState?.tip ?? "").catch((error) => {
        throw new InputError(`The branch ${branch} could not be made. ${getErrorMessage(error)}`);
      });
    }
    this.#queue = new MergeQueue(new OrchBranch(repo, branch, tip, this.#context.recordNotice));
    const text = `${conflict} The batch continues without your changes.`;
    return { branch, tip, events: conflict ? [{ type: "notice", text }] : [] };
  }

  async addTasks(plan: LandingPlan, tasks: Task[], { repo, sign }: CommitOptions): Promise<void> {
    if (tasks.length === 0 || !plan.isCheckoutCurrent) return;
    const batch = this.#context.getBatch();
    const hasNewTasks = tasks.some(({ id }) => !batch.tasks[id]);
    await this.#getQueue().extend(async (tip) => {
      const merge = await mergeCheckout(repo, tip, plan.checkout.head, plan.source.paths(tasks), sign);
      if ("commit" in merge) return merge.commit;
      if (hasNewTasks) throw new InputError(`${formatConflict(batch.branch, merge.conflicts)} No task was added.`);
      return tip;
    });
  }

  shouldRetryOnResume(): boolean {
    return false;
  }

  /** Only the journal records blocked tasks. */
  unblockTasks(): void {}

  handleOutcome(): void {}

  #getQueue(): MergeQueue {
    if (!this.#queue) throw new Error("The merge queue does not exist until startBatch has been called.");
    return this.#queue;
  }
}

const getBaseCommit = ({ isCheckoutCurrent, checkout, batch }: TargetRequest): string =>
  isCheckoutCurrent ? checkout.head : (batch?.base ?? checkout.head);

const formatConflict = (branch: string, paths: string[]): string =>
  `Your checkout conflicts with ${branch}, in ${formatList(paths)}.`;

/** Throws if `batch`, whose branch was deleted, landed commits that `head` does not contain. */
async function rejectLostBranch(repo: Repo, batch: Batch, head: string): Promise<void> {
  const lastCommit = getLastLandedCommit(batch);
  if (!lastCommit || (await isIntegrated(repo, batch, head))) return;
  throw new InputError(
    `The batch's branch is gone. Bring it back with "git branch ${batch.branch} ${lastCommit}", or start a new batch with: orch run all --no-resume`,
  );
}

/** Compares task states, because a branch that was squashed into the working branch is not an ancestor of it. */
function hasUnintegratedTasks(branchState: BranchState | undefined, tasks: readonly Task[]): boolean {
  const doneIds = new Set(tasks.filter(({ state }) => state === "done").map(({ id }) => id));
  return [...(branchState?.landed.keys() ?? [])].some((id) => !doneIds.has(id));
}
