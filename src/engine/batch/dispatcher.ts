import { EventEmitter, once } from "node:events";
import type { InfrastructureFailure } from "../../agents/agent.js";
import { isRepositoryMissing } from "../../git/repo.js";
import type { PauseCause } from "../../journal/events.js";
import { getTaskUsage, listTasks, needsUserAction } from "../../journal/state.js";
import { Frontier } from "../../plan/frontier.js";
import type { Task } from "../../tasks/task.js";
import { classifyError, createHostFailure, getRetryTime } from "../errors.js";
import type { TaskOutcome } from "../outcome.js";
import { describeBudgetOverrun } from "./budget.js";
import type { BatchContext } from "./context.js";
import { INTERRUPTED_REASON } from "./control-commands.js";
import { runTask } from "./run-task.js";
import { TaskController } from "./task-controller.js";
import { TaskRun } from "./task-run.js";

/** Lanes reach a rate limit at slightly different times. Resume times within this interval count as one pause. */
const PAUSE_TOLERANCE_MS = 60_000;

export interface ActiveTask {
  controller: TaskController;
  /** Settles when the task has left its lane. */
  completion: Promise<void>;
  /** Replaces a `stopped` outcome. */
  overrideOutcome?: TaskOutcome;
  /** Set if a control command stopped the task. It must not restart until that command has been applied. */
  isEvicted?: boolean;
}

/** Timers do not advance during system sleep, so a long delay is split into intervals of at most this length. */
const MAX_TIMER_MS = 60_000;

/** Starts each task when its dependencies have landed and a lane is free, and records how it ends. */
export class Dispatcher {
  readonly active = new Map<string, ActiveTask>();
  /** When true, no further task starts. */
  isAborting = false;
  /** When set, no other task runs. */
  selectedIds: Set<string> | undefined;
  /** Called after a task's end is recorded, and before anything else starts. */
  onOutcome: (task: Task, outcome: TaskOutcome) => void = () => {};
  private readonly frontier: Frontier;
  /** The maximum size of `active`. */
  private concurrency: number;
  private readonly events = new EventEmitter();
  private timer: NodeJS.Timeout | undefined;
  private failureCount = 0;

  constructor(private readonly batch: BatchContext) {
    this.frontier = new Frontier((task) => batch.state.tasks[task.id]?.estimate ?? 0);
    this.concurrency = batch.settings.lanes;
    batch.lanes.watch?.({
      resize: (lanes, extraConcurrency) => this.resize(lanes, extraConcurrency),
      notify: (text) => batch.record({ type: "notice", text }),
    });
  }

  /** Updates the frontier from the batch state. */
  sync(): void {
    const { state, tasks } = this.batch;
    const unfinishedTasks = listTasks(state).filter((record) => record.state !== "done");
    this.frontier.add(unfinishedTasks.flatMap(({ id }) => tasks.get(id) ?? []));
    for (const record of listTasks(state).filter(({ id }) => !this.active.has(id))) {
      const isRunnable =
        record.state === "waiting" &&
        (this.selectedIds?.has(record.id) ?? true) &&
        tasks.has(record.id) &&
        record.dependsOn.every((id) => state.tasks[id]?.state === "done" || tasks.has(id));
      if (record.state === "done") this.frontier.markLanded(record.id);
      else if (isRunnable) this.frontier.requeue(record.id);
      else this.frontier.markStopped(record.id);
    }
  }

  /** Starts ready tasks, up to `concurrency`. */
  startReadyTasks(): void {
    this.enforceBudget();
    while (this.batch.state.state === "running" && !this.isAborting && this.active.size < this.concurrency) {
      const task = this.frontier.takeNext();
      if (!task) break;
      const active: ActiveTask = {
        controller: new TaskController(
          this.batch,
          task.id,
          ({ type }) => type === "task.spent" && this.enforceBudget(task.id),
        ),
        completion: Promise.resolve(),
      };
      this.active.set(task.id, active);
      active.completion = this.executeTask(task, active);
      void active.completion.catch((error) => this.events.emit("error", error)).finally(() => this.startReadyTasks());
    }
    this.events.emit("change");
  }

  /** Resolves when no task is active and no automatic resume is pending. */
  async idle(): Promise<void> {
    const hasScheduledResume = (): boolean =>
      this.batch.state.pause?.until !== undefined && !this.isAborting && this.hasWork();
    while (this.active.size > 0 || hasScheduledResume()) await once(this.events, "change");
    clearTimeout(this.timer);
  }

  hasWork(): boolean {
    return this.frontier.countReady() > 0;
  }

  /** Without `until`, the pause lasts until the user resumes, and a timed pause never replaces it. */
  pause(cause: PauseCause, reason: string, until?: number): void {
    const current = this.batch.state.pause;
    const toleranceMs = current?.reason === reason ? PAUSE_TOLERANCE_MS : 0;
    if (current && until !== undefined && (current.until === undefined || current.until + toleranceMs >= until)) return;
    if (current && current.until === undefined && (cause === "user" || current.cause === cause)) return;
    this.batch.record({ type: "batch.paused", cause, reason, until });
    // A task that still waits for a lane on another machine must not start while the batch is paused.
    for (const [id, { controller }] of this.active)
      if (this.batch.state.tasks[id]?.state === "waiting") controller.stop();
    clearTimeout(this.timer);
    if (until !== undefined) this.scheduleResume(until);
    this.events.emit("change");
  }

  resume(): void {
    clearTimeout(this.timer);
    const { settings, state } = this.batch;
    if (state.state !== "running")
      this.batch.record({ type: "batch.resumed", lanes: settings.lanes, verify: settings.verify });
    this.startReadyTasks();
  }

  private resize(lanes: number, extraConcurrency: number): void {
    if (lanes !== this.batch.settings.lanes) this.batch.record({ type: "batch.resized", lanes });
    this.batch.settings.lanes = lanes;
    this.concurrency = lanes + extraConcurrency;
    if (this.active.size > 0) this.startReadyTasks();
  }

  private scheduleResume(time: number): void {
    this.timer = setTimeout(
      () => (Date.now() >= time ? this.resume() : this.scheduleResume(time)),
      Math.min(time - Date.now(), MAX_TIMER_MS),
    );
  }

  private async executeTask(task: Task, active: ActiveTask): Promise<void> {
    const result = await this.runInLane(task, active).catch(classifyError);
    const { repo } = this.batch;
    const isMoved = result.kind !== "landed" && isRepositoryMissing(repo);
    const outcome = isMoved
      ? createHostFailure(`The repository was moved from ${repo.root}. At its new path, run: orch resume`)
      : result;
    this.active.delete(task.id);
    this.recordOutcome(task, outcome.kind === "stopped" ? (active.overrideOutcome ?? outcome) : outcome);
    if (active.isEvicted) this.frontier.markStopped(task.id);
  }

  private async runInLane(task: Task, active: ActiveTask): Promise<TaskOutcome> {
    const { batch } = this;
    this.enforceBudget(task.id);
    if (active.overrideOutcome) return active.overrideOutcome;
    const lane = await batch.lanes.acquire(task, active.controller.channel);
    if (!lane) return { kind: "stopped" };
    using cleanup = new DisposableStack();
    cleanup.defer(() => batch.lanes.release(lane));
    batch.record({ type: "task.started", id: task.id, lane: lane.number, machine: lane.machine });
    batch.lanes.prewarm?.(() => this.frontier.peek(batch.settings.lanes), await batch.landing.tip());
    return await runTask(new TaskRun(batch, task, lane, active.controller.channel));
  }

  private recordOutcome(task: Task, outcome: TaskOutcome): void {
    const { id } = task;
    const { record } = this.batch;
    if (outcome.kind === "landed") {
      record({ type: "task.landed", id, commit: outcome.commit, verify: outcome.verify, url: outcome.url });
      this.frontier.markLanded(id);
      this.failureCount = 0;
      if (outcome.verify === "passed" || outcome.verify === "flaky") this.retryAfterRedBase();
    } else if (outcome.kind === "stopped" || outcome.kind === "infrastructure") {
      const reason = outcome.kind === "infrastructure" ? outcome.failure.message : INTERRUPTED_REASON;
      record({ type: "task.stopped", id, state: "waiting", reason });
      this.frontier.requeue(id);
      if (outcome.kind === "infrastructure") this.pauseWithBackoff(outcome.failure);
    } else {
      record({ type: "task.stopped", id, state: outcome.kind, reason: outcome.reason, gate: outcome.gate });
      this.frontier.markStopped(id);
    }
    this.onOutcome(task, outcome);
  }

  private pauseWithBackoff(failure: InfrastructureFailure): void {
    // Concurrent failures in several lanes count as one backoff step.
    if (this.batch.state.state === "running") this.failureCount++;
    this.pause(failure.cause, failure.message, getRetryTime(failure, Math.max(1, this.failureCount), Date.now()));
  }

  private retryAfterRedBase(): void {
    if (!this.batch.health.wasRed) return;
    for (const { id } of listTasks(this.batch.state).filter(
      (task) => needsUserAction(task) && task.gate === "red-base",
    )) {
      this.batch.record({ type: "task.retried", id });
      this.frontier.requeue(id);
    }
  }

  /** Stops the agents whose task or batch budget is exhausted. A task that has reached verify continues. */
  private enforceBudget(id?: string): void {
    const { state, settings } = this.batch;
    const [record, active] = id ? [state.tasks[id], this.active.get(id)] : [];
    const taskOverrun =
      record && record.waived.length === 0 && describeBudgetOverrun(getTaskUsage(record), settings.taskBudget);
    if (taskOverrun && active) {
      active.overrideOutcome = {
        kind: "blocked",
        reason: `Paused at its budget, having spent ${taskOverrun}. To resume: orch retry ${id} --task-budget MORE`,
      };
      active.controller.stop();
    }
    const batchOverrun = describeBudgetOverrun(state.spend, settings.budget);
    if (!batchOverrun) return;
    this.pause("budget", `The budget is spent: ${batchOverrun}. To resume: orch resume --budget MORE`);
    for (const [otherId, { controller }] of this.active)
      if (state.tasks[otherId]?.state === "running" || otherId === id) controller.stop();
  }
}
