import type { AgentSession } from "../../agents/agent.js";
import { listChanges } from "../../git/objects.js";
import { formatList, truncateText } from "../../support/text.js";
import { ensureStatus } from "../../tasks/status.js";
import { createDiskFullFailure, createHostFailure } from "../errors.js";
import { isWithinDirectory } from "../gates/classify-changes.js";
import { restoreDefinition } from "../gates/definition.js";
import { runClaimGates } from "../gates/run-claim-gates.js";
import {
  type IterationRequest,
  PENDING_MESSAGE_RESULT,
  type TaskChannel,
  type UnfinishedResult,
  type WorkResult,
} from "../lane.js";
import type { TaskStop } from "../outcome.js";
import { resolveCommands } from "../project-commands.js";
import { ReviewCoordinator } from "../review/coordinator.js";
import type { TurnResult } from "./agent-turn.js";
import { checkDiskSpace } from "./disk-space.js";
import { IterationContext } from "./iteration-context.js";
import type { ManagedWorktree } from "./managed-worktree.js";
import { countCheckedItems, ProgressReader } from "./progress.js";
import type { SharedLaneResources } from "./shared-resources.js";
import { runShellWorker } from "./shell-worker.js";
import { runWorker } from "./worker.js";

/** The lane resources that an iteration uses. */
export interface IterationResources extends SharedLaneResources {
  withWorker<T>(action: (session: AgentSession) => Promise<T>): Promise<T>;
}

type IterationOutcome = Awaited<ReturnType<typeof runClaimGates>> | UnfinishedResult;

export async function runIteration(
  worktree: ManagedWorktree,
  resources: IterationResources,
  request: IterationRequest,
  channel: TaskChannel,
): Promise<WorkResult> {
  channel.emit({ type: "task.phase", phase: "setup" });
  const commands = await resolveCommands(worktree.host.repo, worktree.host.settings, request.from.commit);
  const failure = await worktree.prepare(request.from, commands.setup, channel);
  if (failure && failure.kind !== "exited") return { ...failure, work: request.from };
  // On saved work, the worker may have broken setup, so it runs anyway to fix it.
  if (failure && request.from.commit === request.from.base) {
    return {
      ...createHostFailure(`${failure.output}\nNo task is at fault. Fix "setup" or the project, then run: orch resume`),
      work: request.from,
    };
  }
  const iteration = new IterationContext(worktree, request, channel, commands.verify);
  const reviews = new ReviewCoordinator(iteration, resources.reviewPool);
  try {
    await iteration.restoreTaskFiles();
    const outcome = await runWorkerAndGates(iteration, resources, reviews);
    const lateFindings = await reviews.close(outcome.kind !== "unfinished" && outcome.kind !== "rework");
    if (reviews.updateStatusTable()) await iteration.save("reviews");
    const ignoredPaths = await iteration.finish();
    const { commit, base } = iteration.work;
    if (outcome.kind === "claimed") return { ...outcome, ignoredPaths, work: { commit, base } };
    return { ...(outcome.kind === "unfinished" && lateFindings ? lateFindings : outcome), work: { commit, base } };
  } catch (error) {
    await reviews.close(true);
    await iteration.save("after an error");
    throw error;
  }
}

async function runWorkerAndGates(
  iteration: IterationContext,
  resources: IterationResources,
  reviews: ReviewCoordinator,
): Promise<IterationOutcome> {
  const { request, taskDirectory, channel } = iteration;
  const isAccepted = request.waived.length > 0;
  const hasValidClaim =
    prepareTaskDirectory(iteration) &&
    request.from.commit !== request.from.base &&
    !request.feedback &&
    channel.getControlState().messages.length === 0;
  if (!isAccepted && !hasValidClaim) taskDirectory.remove(".DONE");
  const progress = new ProgressReader(iteration);
  const initialTickedCount = countCheckedItems(progress.read());
  if (isAccepted || hasValidClaim) {
    await iteration.save("claim");
    return runClaimGates(iteration, progress.read(), reviews);
  }

  const result = await runMonitoredWorker(iteration, resources, progress, reviews);
  iteration.detectDamage();
  const diskState = checkDiskSpace(iteration.worktree.root, iteration.worktree.host.repo.store);
  // On a full disk, any of the worker's writes may be truncated.
  if (diskState === "full") taskDirectory.remove(".DONE");
  const definitionRework = diskState ? undefined : restoreDefinition(taskDirectory, request.original.prompt);
  const { missingPaths = [] } = await iteration.save(`iteration ${request.iteration}`);
  if (diskState) return createDiskFullFailure();
  if (missingPaths.length > 0) return recoverFromDamage(iteration, missingPaths);
  const currentProgress = progress.read();
  if (result.kind !== "finished" && result.kind !== "agent-failed") return result;
  if (taskDirectory.has(".BLOCKED")) return createBlockedStop(iteration);
  if (definitionRework) return definitionRework;
  if (channel.getControlState().messages.length > 0 && iteration.task.agent !== "shell") return PENDING_MESSAGE_RESULT;
  if (taskDirectory.has(".DONE")) return runClaimGates(iteration, currentProgress, reviews);

  const changes = await listChanges(iteration.worktree.files, request.from.commit, iteration.work.commit);
  const progressed =
    countCheckedItems(currentProgress) > initialTickedCount ||
    changes.some(({ path }) => !isWithinDirectory(iteration.task.dir, path));
  return {
    kind: "unfinished",
    progressed,
    note: result.kind === "agent-failed" ? result.message : "the worker stopped without creating .DONE.",
  };
}

/** The checkpoint has kept the missing files, and the next iteration checks them out again. */
async function recoverFromDamage(iteration: IterationContext, missingPaths: string[]): Promise<UnfinishedResult> {
  await iteration.worktree.files.checkout(iteration.work.commit, iteration.work.base);
  iteration.taskDirectory.remove(".DONE");
  await iteration.saveRestored();
  const note = `the lane was deleted or damaged, and these files have been restored: ${formatList(missingPaths)}. Recent edits may be missing.`;
  iteration.channel.emit({ type: "notice", text: `The task continues from its last checkpoint, because ${note}` });
  return { kind: "unfinished", progressed: false, note };
}

/** Initializes the task directory. Returns true if it has .DONE, no .BLOCKED and an unchanged definition. */
function prepareTaskDirectory({ taskDirectory, request, task }: IterationContext): boolean {
  if (!taskDirectory.has("PROMPT.md")) taskDirectory.write("PROMPT.md", request.original.prompt);
  const definitionRework = restoreDefinition(taskDirectory, request.original.prompt);
  taskDirectory.write("STATUS.md", ensureStatus(task, taskDirectory.read("STATUS.md")));
  const isClaimed = taskDirectory.has(".DONE") && !taskDirectory.has(".BLOCKED") && !definitionRework;
  taskDirectory.remove(".BLOCKED");
  return isClaimed;
}

/** Runs the worker, with a checkpoint and a review at the end of each step. */
async function runMonitoredWorker(
  iteration: IterationContext,
  resources: IterationResources,
  progress: ProgressReader,
  reviews: ReviewCoordinator,
): Promise<TurnResult> {
  iteration.iterationCount++;
  iteration.channel.emit({ type: "task.iteration" });
  iteration.channel.emit({ type: "task.phase", phase: "work" });
  const stopWatching = progress.watch((step, allTicked) =>
    reviews.onStep(iteration.save(`step ${step}`, step), step, allTicked),
  );
  try {
    if (iteration.task.agent === "shell") {
      resources.onWorkerStarted?.();
      return await runShellWorker(iteration);
    }
    return await resources.withWorker((session) => {
      reviews.workerSession = session;
      return runWorker(iteration, session, resources.onWorkerStarted);
    });
  } finally {
    stopWatching();
    reviews.workerSession = undefined;
  }
}

const createBlockedStop = ({ taskDirectory }: IterationContext): TaskStop => ({
  kind: "blocked",
  reason: truncateText(
    taskDirectory.read(".BLOCKED")?.trim() || "The worker wrote .BLOCKED, and gave no reason.",
    2000,
  ),
});
