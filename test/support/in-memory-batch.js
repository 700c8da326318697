import "./in-memory-git.js";
import { setImmediate as flushMicrotasks } from "node:timers/promises";
import { vi } from "vitest";
import { addTasksToBatch } from "../../src/batch/daemon/add-tasks.ts";
import { RunningBatch } from "../../src/batch/daemon/running-batch.ts";
import { BaseHealth } from "../../src/engine/land/base-health.ts";
import { applyEvent, reduceJournal } from "../../src/journal/reducer.ts";
import { MergeQueue } from "../../src/landing/queue/merge-queue.ts";
import { OrchBranch } from "../../src/landing/queue/orch-branch.ts";
import { InputError } from "../../src/support/errors.ts";
import { createTask } from "../../src/tasks/render.ts";
import { installInMemoryGit } from "./in-memory-git.js";
import { createInMemoryLanes } from "./in-memory-lanes.js";
import { createJournal, createTaskSummary } from "./journal.js";

vi.mock(import("../../src/batch/daemon/add-tasks.ts"));

export const MAX_ITERATIONS = 5;
const MAX_STEP_COUNT = 5000;
const REQUEST = { targets: [], options: {} };

/**
 * Runs the real RunningBatch, Dispatcher, runTask and MergeQueue in the order that the fast-check `scheduler` chooses.
 * `specs` has each task's dependencies and behavior by ID. Each of `commands` is sent after `step` scheduler steps; the
 * type "extend" adds a commit to the branch, as adding tasks does. A batch that ends paused or aborted is resumed.
 * Rejects on a deadlock or a livelock. The caller must have installed fake timers.
 */
export async function simulateBatch(scheduler, { specs, laneCount, commands = [] }) {
  const yieldToScheduler = (label) => scheduler.schedule(Promise.resolve(), label);
  const branchUpdates = [];
  const git = installInMemoryGit(yieldToScheduler, (commit) =>
    branchUpdates.push({
      commit,
      previousTip: git.getCommit(git.branchTip),
      isVerified: fakes.passedCommits.has(commit.id),
    }),
  );
  const fakes = createInMemoryLanes({ git, specs, yieldToScheduler });
  vi.mocked(addTasksToBatch).mockResolvedValue({ addedCount: 0 });
  vi.clearAllTimers();

  const ids = Object.keys(specs);
  const briefs = ids.map((id) => createTaskSummary(id, { dependsOn: specs[id].dependencyIds }));
  const state = reduceJournal(createJournal(briefs));
  const createSpecTask = (id) =>
    createTask({ id, title: id, prompt: id, dependencies: specs[id].dependencyIds.map((id) => ({ id, soft: false })) });
  /** Each journal event, with the batch's state and the task's file content at that time. */
  const events = [];
  const mergeQueue = new MergeQueue(new OrchBranch({}, "orch/test", git.branchTip, () => {}));

  /** @type {import("../../src/engine/batch/context.ts").BatchContext} */
  const context = {
    repo: { store: "/nonexistent" },
    settings: { lanes: laneCount, verify: "verify", setup: null, detected: {}, maxIterations: MAX_ITERATIONS },
    state,
    record(event) {
      const checkpoint = state.tasks[event.id]?.checkpoint;
      const content = checkpoint && git.getCommit(checkpoint.commit).files[event.id];
      events.push({ event, batchState: state.state, content, isAfterHardAbort });
      applyEvent(state, { ...event, at: Date.now() });
    },
    tasks: new Map(ids.map((id) => [id, createSpecTask(id)])),
    briefs: {},
    source: { paths: () => [] },
    lanes: fakes.lanes,
    landing: mergeQueue,
    health: new BaseHealth(),
    mask: (text) => text,
    sign: false,
  };

  const pendingCommands = commands.toSorted((a, b) => a.step - b.step);
  const unsettledPromises = new Set();
  const errors = [];
  let stepCount = 0;
  let isAfterHardAbort = false;

  function trackPromise(promise) {
    unsettledPromises.add(promise);
    promise
      .catch((error) => error instanceof InputError || errors.push(error))
      .finally(() => unsettledPromises.delete(promise));
  }

  async function extendBranch(tip) {
    await yieldToScheduler("extend");
    return git.createCommit(git.getCommit(tip).files, [tip], "extend");
  }

  function sendCommand(batch, { step: _step, ...command }) {
    if (command.type === "extend") return mergeQueue.extend(extendBranch);
    isAfterHardAbort ||= command.type === "abort" && command.hard;
    return batch.receive({ request: REQUEST, order: command });
  }

  /** The lifetime of one batch process. */
  async function runProcess() {
    isAfterHardAbort = false;
    const batch = new RunningBatch(
      {},
      context,
      { request: REQUEST, strategy: { handleOutcome() {}, unblockTasks() {} }, selection: { requestedIds: ids } },
      {},
    );
    trackPromise(batch.start({ request: REQUEST }).then(() => batch.finish()));
    for (await flushMicrotasks(); unsettledPromises.size > 0; await flushMicrotasks()) {
      if (++stepCount > MAX_STEP_COUNT) throw new Error(`livelock: still running after ${MAX_STEP_COUNT} steps`);
      if (batch.isOpen && pendingCommands[0]?.step <= stepCount)
        trackPromise(sendCommand(batch, pendingCommands.shift()));
      else if (scheduler.count() > 0) await scheduler.waitNext(1);
      // The abort's grace timeout must not hide a deadlock, so time advances only during a timed pause.
      else if (state.pause?.until !== undefined && vi.getTimerCount() > 0) vi.advanceTimersToNextTimer();
      else throw new Error(`deadlock: nothing is scheduled, with task states ${JSON.stringify(getTaskStates())}`);
    }
    if (errors.length > 0) throw errors[0];
    vi.clearAllTimers();
    processExits.push({ taskStates: getTaskStates(), acquiredLaneCount: fakes.acquiredLanes.size });
  }

  const getTaskStates = () => Object.fromEntries(ids.map((id) => [id, state.tasks[id].state]));
  const processExits = [];
  await runProcess();
  while (state.state !== "finished") {
    if (processExits.length > commands.length)
      throw new Error(`the batch is ${state.state} with no command to cause it`);
    context.record({ type: "batch.resumed", lanes: laneCount, verify: "verify" });
    await runProcess();
  }
  return {
    state,
    events,
    branchUpdates,
    processExits,
    workerCalls: fakes.calls,
    peakLaneCount: fakes.usage.peakLaneCount,
  };
}
