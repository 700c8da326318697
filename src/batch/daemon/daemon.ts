import type { BatchContext } from "../../engine/batch/context.js";
import { acquireLockAndRecover, getProcessRegistry, withProcessMarker } from "../../engine/batch/recover.js";
import { createScratchDirectory, getSocketPath, startControlServer } from "../../engine/batch/socket.js";
import { BaseHealth } from "../../engine/land/base-health.js";
import { openHostContext } from "../../engine/lane/host-context.js";
import { withNamespace } from "../../git/lanes.js";
import { openRepo } from "../../git/repo.js";
import type { Lock } from "../../journal/owner.js";
import { markInterrupted } from "../../journal/reducer.js";
import { setProcessRegistry } from "../../process/registry.js";
import { type Project, reopenProject } from "../../project/project.js";
import { getErrorMessage, InputError } from "../../support/errors.js";
import { removePath } from "../../support/files.js";
import { getLandingMode } from "../landing/mode.js";
import type { LandingCallbacks } from "../landing/strategy.js";
import type { DaemonRequest, DaemonResponse } from "../protocol.js";
import { requireSandbox } from "../settings.js";
import { applyBatchStartPlan } from "../start/apply-start.js";
import { explainEmptyPlan, listPlanNotes, usesLocalLanes } from "../start/plan-notes.js";
import { type BatchStartPlan, planBatchStart } from "../start/plan-start.js";
import { DirtyCheckoutError } from "../start/start-branch.js";
import { finalizeBatch } from "./after-batch.js";
import { EventRecorder } from "./event-recorder.js";
import { openLanes } from "./open-lanes.js";
import { RunningBatch } from "./running-batch.js";

interface Daemon {
  project: Project;
  /** The message that the process was started with. */
  message: DaemonRequest;
  lock: Lock;
  scratchDirectory: string;
  respond(response: DaemonResponse): void;
}

/** Runs a batch process. Calls `respond` once, as soon as it is known whether the batch starts. */
export async function runDaemon(message: DaemonRequest, respond: (response: DaemonResponse) => void): Promise<void> {
  const repo = withNamespace(await openRepo(message.request.cwd, process.env), message.request.channel);
  // Not `using`: a batch that throws must keep its lock, so that the next process ends its workers and saves its lanes.
  const lock = await acquireLockAndRecover(repo);
  if (!lock) return respond({ kind: "busy" });
  setProcessRegistry(getProcessRegistry(repo));
  const scratchDirectory = createScratchDirectory();
  lock.announce({ scratch: scratchDirectory });
  let hasResponded = false;
  try {
    await startAndRunBatch({
      project: await reopenProject({ repo }),
      message,
      lock,
      scratchDirectory,
      respond(response) {
        hasResponded = true;
        respond(response);
      },
    });
  } catch (error) {
    if (hasResponded) throw error;
    respond(createErrorResponse(error));
  }
  removePath(scratchDirectory);
  lock.release();
}

export const createErrorResponse = (error: unknown): DaemonResponse => ({
  kind: "refused",
  message: getErrorMessage(error),
  problems: error instanceof InputError ? error.problems : undefined,
  dirty: error instanceof DirtyCheckoutError,
});

async function startAndRunBatch(daemon: Daemon): Promise<void> {
  const { project, message, respond } = daemon;
  const since = Date.now();
  // The strategy is opened during planning, but calls these only once `runningBatch` exists.
  const callbacks: LandingCallbacks = {
    getBatch: () => runningBatch.context.state,
    recordNotice: (text, id) => runningBatch.context.record({ type: "notice", text, id }),
    haltBatch: (reason) => runningBatch.dispatcher.pause("halt", reason),
  };

  const plan = await planBatchStart(project, message, {
    getStrategy: (request, source) => getLandingMode(request).openStrategy({ project, request, source, ...callbacks }),
  });
  const notes = listPlanNotes(plan, project);
  if (!plan.batch && plan.selection.tasks.length === 0)
    return respond({ kind: "accepted", asked: [], notes: [...notes, explainEmptyPlan(plan)], since });

  const previousState = plan.batch && markInterrupted(plan.batch);
  const { runningBatch, recorder, sandboxNotes } = await createRunningBatch(daemon, plan);
  const { state, lanes } = runningBatch.context;

  await listenForMessages(daemon, runningBatch);
  const requestedIds = await runningBatch.start(message, previousState);
  respond({ kind: "accepted", batch: state.id, asked: requestedIds, notes: [...notes, ...sandboxNotes], since });
  await runningBatch.finish(previousState);
  await Promise.all([lanes.close(), recorder.waitForNotifications()]);
  await finalizeBatch(project, state, plan.request);
}

/** Opens the sandbox and the lanes, which may still reject the start, and then applies `plan`. */
async function createRunningBatch(
  { project, message, scratchDirectory }: Daemon,
  plan: BatchStartPlan,
): Promise<{ runningBatch: RunningBatch; recorder: EventRecorder; sandboxNotes: string[] }> {
  const { source, settings, request } = plan;
  const host = await openHostContext(withProcessMarker(project.repo), settings, scratchDirectory);
  const { repo, mask } = host;
  const { sign } = host.git;
  // With remote lanes, each worker machine checks its own sandbox. Accepted work is verified in one too.
  const sandboxNotes = usesLocalLanes(plan, project)
    ? requireSandbox(settings, [...plan.storedTasks.values(), ...plan.selection.tasks], host.sandboxError)
    : [];
  const lanes = await openLanes(host, project, request);
  const { journal, tasks } = await applyBatchStartPlan(project, plan, { repo, mask, sign, command: message.order });
  const recorder = new EventRecorder(project, journal);
  const context: BatchContext = {
    repo,
    settings,
    state: journal.batch,
    record: (event) => recorder.record(event),
    tasks,
    briefs: request.briefs ?? {},
    source,
    lanes,
    landing: plan.strategy,
    health: new BaseHealth(),
    mask,
    sign,
  };
  return { runningBatch: new RunningBatch(project, context, plan, journal), recorder, sandboxNotes };
}

/** Routes termination signals and the control socket to `runningBatch`, and publishes the socket in the lock. */
async function listenForMessages({ lock, scratchDirectory }: Daemon, runningBatch: RunningBatch): Promise<void> {
  for (const signal of ["SIGTERM", "SIGHUP", "SIGINT"]) process.on(signal, () => runningBatch.interrupt());
  const socket = getSocketPath(scratchDirectory);
  await startControlServer(socket, async (message: DaemonRequest) =>
    runningBatch.isOpen ? runningBatch.receive(message).catch(createErrorResponse) : { kind: "busy" },
  );
  lock.announce({ batch: runningBatch.context.state.id, socket });
}
