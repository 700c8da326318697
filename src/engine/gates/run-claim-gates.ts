import { editCommit, type TreeEdits } from "../../git/edit.js";
import { readFileAt } from "../../git/objects.js";
import { formatList } from "../../support/text.js";
import { formatDoneMarker } from "../../tasks/create.js";
import { completeStatus, ensureStatus, setStatusFields } from "../../tasks/status.js";
import { copyExcludedFiles } from "../../worktrees/ignored-files.js";
import type { IterationContext } from "../lane/iteration-context.js";
import type { TaskProgress } from "../lane/progress.js";
import type { ClaimedResult } from "../lane.js";
import type { ReworkOutcome, TaskStop } from "../outcome.js";
import type { ReviewCoordinator } from "../review/coordinator.js";
import { claimGate } from "./claim-gate.js";
import { createRevertEdits } from "./classify-changes.js";
import type { ClaimGate } from "./gate.js";
import { hookGate } from "./hook-gate.js";
import { inspectWork, type WorkInspection } from "./inspect.js";
import { reviewGate } from "./review-gate.js";
import { scanGate } from "./scan-gate.js";

/** In execution order. The hook may rewrite files, so it precedes the scan and the review. */
const GATES: readonly ClaimGate[] = [claimGate, hookGate, scanGate, reviewGate];

/** Runs the `GATES` that are not waived on a saved claim, and returns the first rejection or the commit to land. */
export async function runClaimGates(
  iteration: IterationContext,
  progress: TaskProgress,
  reviews: ReviewCoordinator,
): Promise<ClaimedResult | ReworkOutcome | TaskStop> {
  const { request, channel } = iteration;
  if (iteration.work.submodules?.length) {
    const reason = `The work changes the submodule ${formatList(iteration.work.submodules)}, and a task may change only one repository. Those changes are saved under ${request.ref}-in/.`;
    return { kind: "blocked", reason };
  }

  let inspection = await inspectWork(iteration, iteration.work);
  for (const gate of GATES.filter(({ name }) => !request.waived.includes(name))) {
    const rejection = await gate.check({ iteration, progress, reviews, inspection });
    if (rejection) return rejection;
    if (iteration.work.commit !== inspection.work.commit) inspection = await inspectWork(iteration, iteration.work);
  }

  if (reviews.updateStatusTable()) await iteration.save("reviews");
  const commit = await editCommit(
    iteration.worktree.host.repo,
    iteration.work.commit,
    await createCompletionEdits(iteration, inspection, reviews),
  );
  // The checkpoint that holds these files is deleted once the task is integrated.
  const excludedPaths = inspection.excludedChanges.flatMap(({ path, after }) =>
    after && !path.endsWith("/.DONE") ? path : [],
  );
  copyExcludedFiles(iteration.worktree.files, request.ref, excludedPaths);
  for (const text of listNotices(iteration, inspection)) channel.emit({ type: "notice", text });
  return {
    kind: "claimed",
    commit,
    approvedRemovals: reviews.listApprovedRemovals(inspection.digest),
    ignoredPaths: [],
  };
}

async function createCompletionEdits(
  { worktree, task, work, iterationCount: iterations }: IterationContext,
  { excludedChanges }: WorkInspection,
  reviews: ReviewCoordinator,
): Promise<TreeEdits> {
  const reverts = createRevertEdits(excludedChanges);
  if (task.prompt !== undefined) return { ...reverts, [task.dir]: null };
  const status = ensureStatus(task, await readFileAt(worktree.host.repo, work.commit, `${task.dir}/STATUS.md`));
  const now = new Date();
  return {
    ...reverts,
    ...reviews.createFileEdits(),
    // A claim restored after a crash or a retry counts as at least one iteration.
    [`${task.dir}/STATUS.md`]: setStatusFields(completeStatus(status, now), { Iteration: Math.max(1, iterations) }),
    [`${task.dir}/.DONE`]: formatDoneMarker(task.id, now),
  };
}

function listNotices({ task }: IterationContext, { excludedChanges, risks }: WorkInspection): string[] {
  const paths = excludedChanges.map(({ path }) => path);
  return [
    ...(paths.length > 0 ? [`Left out of the commit: ${formatList(paths, 10)}.`] : []),
    ...(task.reviewLevel === 0 ? risks : []),
  ];
}
