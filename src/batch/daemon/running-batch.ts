import { omitUndefined } from "../../config/load.js";
import type { BatchContext } from "../../engine/batch/context.js";
import { applyControlCommand } from "../../engine/batch/control.js";
import { findTask, restartsTask } from "../../engine/batch/control-commands.js";
import { Dispatcher } from "../../engine/batch/dispatcher.js";
import { createWaitingEvents } from "../../engine/batch/waiting-events.js";
import { createDiskFullFailure } from "../../engine/errors.js";
import type { TaskOutcome } from "../../engine/outcome.js";
import type { Journal } from "../../journal/append.js";
import type { Batch } from "../../journal/state.js";
import type { Project } from "../../project/project.js";
import { formatProblem, getErrorMessage, InputError } from "../../support/errors.js";
import { formatCount } from "../../support/text.js";
import type { Task } from "../../tasks/task.js";
import { getLandingMode } from "../landing/mode.js";
import type { AcceptedResponse, DaemonRequest } from "../protocol.js";
import { hasNamedTargets, type RunRequest } from "../request.js";
import { parseBudget } from "../settings.js";
import type { BatchStartPlan } from "../start/plan-start.js";
import { readBatchInput, writeBatchInput } from "../stored-input.js";
import { type AddTasksResult, addTasksToBatch } from "./add-tasks.js";

const LIVE_OPTIONS = ["budget", "taskBudget", "source", "tag", "allowDirty"];

/** Runs a batch in the daemon until no task can start, and handles messages meanwhile. */
export class RunningBatch {
  readonly dispatcher: Dispatcher;
  /** False once the batch accepts no more messages. */
  isOpen = true;
  private messageQueue: Promise<unknown> = Promise.resolve();
  private interrupted = false;
  private stopAfter: string | undefined;

  constructor(
    private readonly project: Project,
    readonly context: BatchContext,
    private readonly plan: BatchStartPlan,
    journal: Journal,
  ) {
    this.dispatcher = new Dispatcher(context);
    this.dispatcher.onOutcome = (task, outcome) => this.handleOutcome(task, outcome);
    journal.onDiskFull = () => this.dispatcher.pause("machine", createDiskFullFailure().failure.message);
    this.stopAfter = plan.request.stopAfterTask?.toLowerCase();
  }

  /** Handles the message that started the daemon. Returns the IDs of the tasks that the caller waits for. */
  async start(
    { order: command, request }: DaemonRequest,
    previousState?: Pick<Batch, "state" | "pause">,
  ): Promise<string[]> {
    const { dispatcher, context, plan } = this;
    const commandTaskId = command && "id" in command ? findTask(context.state, command.id).id : undefined;
    const requestedIds = commandTaskId ? [commandTaskId] : plan.selection.requestedIds;
    // A request that names tasks runs only those, if the user had paused or aborted the batch.
    const hasNamedTasks = commandTaskId !== undefined || hasNamedTargets(request);
    if (
      request.next ||
      (hasNamedTasks && (previousState?.state === "aborted" || previousState?.pause?.cause === "user"))
    )
      dispatcher.selectedIds = new Set(requestedIds);
    dispatcher.sync();
    if (command) await applyControlCommand(context, dispatcher, command);
    dispatcher.startReadyTasks();
    return commandTaskId && dispatcher.selectedIds === undefined ? [commandTaskId] : requestedIds;
  }

  /** Handles a termination signal: stops the workers, saves their work, and leaves the batch resumable. */
  interrupt(): void {
    this.interrupted = true;
    void applyControlCommand(this.context, this.dispatcher, { type: "abort", hard: true });
  }

  /** Handles messages serially, and keeps the batch open during each. `abort` and `pause` bypass the queue. */
  receive(message: DaemonRequest): Promise<AcceptedResponse> {
    if (message.order?.type === "abort" || message.order?.type === "pause") return this.handleMessage(message);
    const response = this.messageQueue.then(() => this.handleMessage(message));
    this.messageQueue = response.catch(() => {});
    return response;
  }

  async finish(previousState?: Pick<Batch, "state">): Promise<void> {
    const { dispatcher, context } = this;
    for (
      let awaitedQueue: unknown;
      awaitedQueue !== this.messageQueue || dispatcher.active.size > 0 || (await this.addNewSourceTasks());
    ) {
      await dispatcher.idle();
      awaitedQueue = this.messageQueue;
      await awaitedQueue;
    }
    this.isOpen = false;
    if (this.interrupted) return;
    const wasRestricted = dispatcher.selectedIds !== undefined;
    dispatcher.selectedIds = undefined;
    dispatcher.sync();
    for (const event of createWaitingEvents(context.state)) context.record(event);
    const hasRemainingWork = dispatcher.hasWork() || context.state.pause?.cause === "halt";
    if (dispatcher.isAborting || (wasRestricted && hasRemainingWork && previousState?.state === "aborted"))
      context.record({ type: "batch.ended", state: "aborted" });
    else if (hasRemainingWork) dispatcher.pause("user", "Paused with tasks still to run. To resume: orch resume");
    else context.record({ type: "batch.ended", state: "finished" });
  }

  private async handleMessage({ request, order: command }: DaemonRequest): Promise<AcceptedResponse> {
    const { context, dispatcher } = this;
    const accepted = { kind: "accepted" as const, batch: context.state.id, since: Date.now() };
    this.setBudgets(request.options);
    const runningNote = `Batch ${context.state.id} is already running here (process ${process.pid}).`;
    if (command && dispatcher.isAborting && command.type !== "abort")
      throw new InputError("The batch is being aborted. Wait for that, or end it now with: orch abort --hard");
    const hasIgnoredOptions = Object.keys(omitUndefined(request.options)).some((key) => !LIVE_OPTIONS.includes(key));
    const settingsNotes = hasIgnoredOptions
      ? ["A running batch keeps its settings. To change them: orch pause, and then orch resume with your options."]
      : [];
    if (command) {
      const task = "id" in command ? findTask(context.state, command.id) : undefined;
      if (task && "id" in command && restartsTask(task, command)) {
        this.plan.strategy.unblockTasks([task.id]);
        await this.addTasks(request, [task.id]);
      }
      await applyControlCommand(context, dispatcher, command);
      return { ...accepted, asked: task ? [task.id] : [], notes: settingsNotes };
    }
    if (
      request.fresh ||
      dispatcher.isAborting ||
      (request.targets.length > 0 && getLandingMode(request) !== getLandingMode(this.plan.request))
    ) {
      throw new InputError(`${runningNote} Wait for it, or stop it with: orch abort`);
    }
    const { pause } = context.state;
    const { addedCount, plan } = await this.addTasks(request);
    this.stopAfter = request.stopAfterTask?.toLowerCase() ?? this.stopAfter;
    if (context.state.pause === pause) await applyControlCommand(context, dispatcher, { type: "resume" });
    const notes = [
      addedCount > 0 ? `${runningNote} ${formatCount(addedCount, "task")} joined it.` : runningNote,
      ...settingsNotes,
      ...plan.selection.warnings.map(formatProblem),
    ];
    return { ...accepted, asked: plan.selection.requestedIds, notes };
  }

  private setBudgets({ budget, taskBudget }: RunRequest["options"]): void {
    if (budget === undefined && taskBudget === undefined) return;
    const { settings, repo, state } = this.context;
    Object.assign(
      settings,
      omitUndefined({ budget: parseBudget("--budget", budget), taskBudget: parseBudget("--task-budget", taskBudget) }),
    );
    const stored = readBatchInput(repo.store, state.id);
    Object.assign(stored.request.options, omitUndefined({ budget, taskBudget }));
    writeBatchInput(repo.store, state.id, { ...stored, settings });
  }

  private async addTasks(request: RunRequest, retryIds: string[] = []): Promise<AddTasksResult> {
    const { project, context, plan, dispatcher } = this;
    return addTasksToBatch({ project, context, plan, dispatcher }, request, retryIds);
  }

  /** For `orch loop`, adds the tasks that are new in the source. Returns whether there were any. */
  private async addNewSourceTasks(): Promise<boolean> {
    const { request } = this.plan;
    if (
      !request.loop ||
      this.dispatcher.isAborting ||
      this.dispatcher.selectedIds ||
      this.context.state.state !== "running"
    )
      return false;
    try {
      const { addedCount } = await this.addTasks({ ...request, targets: ["all"] });
      this.dispatcher.startReadyTasks();
      return addedCount > 0;
    } catch (error) {
      this.dispatcher.pause("halt", `The backlog could not be read again: ${getErrorMessage(error)}`);
      return false;
    }
  }

  private handleOutcome(task: Task, outcome: TaskOutcome): void {
    if (outcome.kind === "stopped" || outcome.kind === "infrastructure") return;
    this.plan.strategy.handleOutcome(task, outcome);
    if (task.id.toLowerCase() === this.stopAfter)
      this.dispatcher.pause("user", `Stopped after ${task.id}. To resume: orch resume`);
  }
}
