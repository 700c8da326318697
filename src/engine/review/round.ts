import { writeFileSync } from "node:fs";
import { join } from "node:path";
import instructions from "../../agents/prompts/reviewer.md?raw";
import { editCommit } from "../../git/edit.js";
import { getPatch } from "../../git/objects.js";
import type { ReviewRecord } from "../../journal/events.js";
import { removePath } from "../../support/files.js";
import { truncateText } from "../../support/text.js";
import { createRevertEdits, listTaskMetadataPaths } from "../gates/classify-changes.js";
import type { WorkInspection } from "../gates/inspect.js";
import { openSession, runTurn } from "../lane/agent-turn.js";
import type { IterationContext } from "../lane/iteration-context.js";
import type { ManagedWorktree } from "../lane/managed-worktree.js";
import type { WorktreePool } from "../lane/worktree-pool.js";
import type { TaskChannel } from "../lane.js";
import type { TaskStop } from "../outcome.js";
import { resolveCommands } from "../project-commands.js";
import { buildReviewPrompt, DIFF_FILE, type ReviewInput } from "./prompt.js";
import { parseVerdict, type ReviewType } from "./required-reviews.js";

const MAX_ATTEMPTS = 3;
const MAX_REVIEW_LENGTH = 20_000;

export type ReviewResult = { kind: "reviewed" } & Pick<ReviewRecord, "type" | "verdict" | "text">;

export interface ReviewRound extends Pick<ReviewInput, "step" | "design" | "records"> {
  types: ReviewType[];
  inspection: WorkInspection;
  onReview(review: ReviewResult): void;
}

/** Runs `round.types` concurrently on one snapshot. Returns a `TaskStop` if a review produced no verdict. */
export async function runReviewRound(
  { worktree: lane, task }: IterationContext,
  pool: WorktreePool,
  round: ReviewRound,
  channel: TaskChannel,
): Promise<TaskStop | undefined> {
  const { repo, mask, settings } = lane.host;
  const { work, excludedChanges, risks, outOfScope, removedTests } = round.inspection;
  const commit = await editCommit(repo, work.commit, createRevertEdits(excludedChanges));
  return pool.use(async (worktree) => {
    const snapshot = { commit, base: work.base };
    const [patch, failure] = await Promise.all([
      getPatch(repo, work.base, commit, { without: listTaskMetadataPaths(task) }),
      round.types.includes("browser")
        ? resolveCommands(repo, settings, commit).then(({ setup }) => worktree.prepare(snapshot, setup, channel))
        : worktree.reset(snapshot),
    ]);
    if (failure && failure.kind !== "exited") return failure;
    // The snapshot may have a symlink at this path.
    removePath(join(worktree.root, DIFF_FILE));
    writeFileSync(join(worktree.root, DIFF_FILE), mask(patch));
    const input = { ...round, task, patch, removedTests, flags: [...risks, ...outOfScope] };
    const results = await Promise.all(
      round.types.map(async (type) => {
        const result = await runReview(worktree, type, input, channel);
        return result.kind === "reviewed" ? void round.onReview(result) : result;
      }),
    );
    return results.find((result) => result?.kind === "infrastructure") ?? results.find(Boolean);
  });
}

async function runReview(
  worktree: ManagedWorktree,
  type: ReviewType,
  input: ReviewInput,
  channel: TaskChannel,
): Promise<ReviewResult | TaskStop> {
  const { task } = input;
  const turn = { prompt: buildReviewPrompt(type, input), task: { id: task.id, dir: task.dir } };
  let cause = "";
  for (let attemptCount = 0; attemptCount < MAX_ATTEMPTS; attemptCount++) {
    const session = openSession(worktree, "reviewer", worktree.host.settings.agents.reviewer, instructions, {
      runsCommands: type === "browser",
    });
    const result = await runTurn(worktree, session, "reviewer", turn, channel);
    if (result.kind !== "finished" && result.kind !== "agent-failed") return result;
    const verdict = result.kind === "finished" ? parseVerdict(result.text) : undefined;
    if (verdict && result.kind === "finished")
      return {
        kind: "reviewed",
        type,
        verdict,
        text: worktree.host.mask(result.text.trim().slice(-MAX_REVIEW_LENGTH)),
      };
    cause =
      result.kind === "agent-failed"
        ? result.message
        : `its answer did not end with a verdict line: "${truncateText(result.text.trim(), 200)}"`;
  }
  return {
    kind: "blocked",
    gate: "review",
    reason: `The reviewer gave no verdict on the ${type} review in ${MAX_ATTEMPTS} tries: ${cause}`,
  };
}
