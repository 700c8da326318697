import { TaskLandingRequest } from "../land/landing-request.js";
import { type ClaimedResult, PENDING_MESSAGE_RESULT, type UnfinishedResult } from "../lane.js";
import type { ReworkOutcome, TaskOutcome } from "../outcome.js";
import { checkRetryLimits } from "./retry-limits.js";
import type { TaskRun } from "./task-run.js";

/** Takes a task through iterations, gates and landing, until it has landed or must leave its lane. */
export async function runTask(run: TaskRun): Promise<TaskOutcome> {
  const { batch, task, channel } = run;
  await run.initialize();
  for (let note: string | undefined; !channel.signal.aborted;) {
    const result = await run.runIteration(note);
    const outcome = result.kind === "claimed" ? await landUnlessInterrupted(run, result) : result;
    if (outcome.kind !== "rework" && outcome.kind !== "unfinished") return outcome;
    if (outcome.kind === "rework" && outcome.resolved) continue;
    // An iteration that ended on a stop request does not count toward the retry limits.
    if (outcome.kind === "unfinished" && channel.getControlState().wrapUp) break;

    if (outcome.kind === "rework")
      channel.emit({ type: "task.rework", gate: outcome.gate, feedback: outcome.feedback });
    else channel.emit({ type: "task.unfinished", progressed: outcome.progressed });
    const failure = checkRetryLimits(task, run.record, outcome, batch.settings.maxIterations);
    if (failure) return failure;
    if (batch.state.state === "paused" || channel.getControlState().wrapUp) break;
    if (result.kind === "claimed") await run.rebaseOntoTip();
    note = outcome.kind === "unfinished" ? outcome.note : undefined;
  }
  return { kind: "stopped" };
}

/** Lands `claim`. A user message aborts the landing, so that the worker can act on it first. */
async function landUnlessInterrupted(
  run: TaskRun,
  claim: ClaimedResult,
): Promise<TaskOutcome | ReworkOutcome | UnfinishedResult> {
  const { channel, task, batch } = run;
  const interruption = new AbortController();
  const abortOnMessage = (): void => {
    if (channel.getControlState().messages.length > 0 && task.agent !== "shell" && run.record.waived.length === 0)
      interruption.abort();
  };
  const unsubscribe = channel.onControlChange(abortOnMessage);
  abortOnMessage();
  const result = await batch.landing
    .land(new TaskLandingRequest(run, claim, AbortSignal.any([channel.signal, interruption.signal])))
    .finally(unsubscribe);
  if (!interruption.signal.aborted || channel.signal.aborted) return result;
  if (result.kind === "landed")
    channel.emit({ type: "notice", text: "Your message came too late: the task had landed." });
  return result.kind === "stopped" ? PENDING_MESSAGE_RESULT : result;
}
