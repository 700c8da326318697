import type { Checkpoint } from "../../git/checkpoint.js";
import { editCommit } from "../../git/edit.js";
import { TASK_TRAILER } from "../../git/history.js";
import { commitTree, formatTreeRevision, listChanges, readFileAt } from "../../git/objects.js";
import type { Phase } from "../../journal/events.js";
import { getErrorMessage } from "../../support/errors.js";
import { formatList, toSingleLine } from "../../support/text.js";
import type { Task } from "../../tasks/task.js";
import { getLockfileInfo } from "../../worktrees/lockfiles.js";
import type { TaskRun } from "../batch/task-run.js";
import { createHostFailure, TaskStopError } from "../errors.js";
import { isWithinDirectory } from "../gates/classify-changes.js";
import { verifyOnce } from "../gates/verified-trees.js";
import { describeWeakening } from "../gates/verify-gates.js";
import type { LandingCandidate, LandingRequest, VerificationFailure, VerificationResult } from "../landing.js";
import type { ClaimedResult, VerifyRequest, VerifyResult } from "../lane.js";
import type { ReworkOutcome, TaskStop } from "../outcome.js";
import { resolveCommands } from "../project-commands.js";
import { isSameFailure } from "./base-health.js";
import { describeIntent, truncateDefinition } from "./intent.js";
import { mergeCheckpoint } from "./merge-checkpoint.js";
import { resolveMergeConflicts, runMergeGates } from "./merge-steps.js";

export class TaskLandingRequest implements LandingRequest {
  readonly task: Task;
  private claim: Checkpoint;

  constructor(
    private readonly run: TaskRun,
    private readonly claimed: ClaimedResult,
    readonly signal: AbortSignal,
  ) {
    this.task = run.task;
    this.claim = { commit: claimed.commit, base: run.work.base };
  }

  enter(phase: Phase): void {
    this.run.channel.emit({ type: "task.phase", phase });
  }

  async stack(parent: string): Promise<LandingCandidate | { kind: "conflict" }> {
    const { repo, sign } = this.run.batch;
    const { tree, conflicts } = await mergeCheckpoint(repo, this.claim, parent, this.task.dir);
    if (conflicts.length > 0) return { kind: "conflict" };
    const completed = await this.applyCompletion(tree, parent);
    const commit = await commitTree(repo, {
      tree: completed,
      parents: [parent],
      message: this.formatMessage(),
      sign,
    }).catch((error) => {
      if (!sign) throw error;
      throw new TaskStopError(
        createHostFailure(
          `The commit could not be signed: ${getErrorMessage(error)}\nUnlock the signing key, then run: orch resume`,
        ),
      );
    });
    return { kind: "candidate", commit, parent };
  }

  async resolve(landedCommit: string): Promise<{ kind: "resolved" } | ReworkOutcome | TaskStop> {
    const { task, run, claim } = this;
    const { repo, tasks } = run.batch;
    const { tree, conflicts: files } = await mergeCheckpoint(repo, claim, landedCommit, task.dir);
    if (files.length === 0) return { kind: "resolved" };
    this.enter("merge");
    const intent = {
      ours: await describeIntent(repo, claim.base, landedCommit, files, (id) => tasks.get(id)),
      theirs: truncateDefinition(run.original.prompt),
    };
    const merge = { tree, conflicts: files, base: landedCommit, incoming: claim.commit, intent, task };
    const result = await resolveMergeConflicts(repo, merge, (request) =>
      run.lane.resolve(request, { ...run.channel, signal: this.signal }),
    );
    if (result.kind === "unresolved") {
      return {
        kind: "rework",
        gate: "conflict",
        feedback: `The work conflicts with what has landed since, in ${formatList(files, 20)} (${result.reason.trim()}).`,
      };
    }
    if (result.kind !== "resolved") return result;
    // Saves the resolution as the task's work, with the worker's version of the task folder, in case of rework.
    const taskDirectoryChanges = (await listChanges(repo, claim.commit, run.work.commit)).filter(({ path }) =>
      isWithinDirectory(task.dir, path),
    );
    const saved = await editCommit(
      repo,
      result.commit,
      Object.fromEntries(taskDirectoryChanges.map(({ path, after }) => [path, after ?? null])),
    );
    await run.save(formatTreeRevision(saved), landedCommit, "conflict resolved");
    if (!files.every(getLockfileInfo)) return { kind: "rework", gate: "conflict", feedback: "", resolved: true };
    this.claim = { commit: result.commit, base: landedCommit };
    return { kind: "resolved" };
  }

  verifyCandidate({ commit, parent }: LandingCandidate, signal: AbortSignal): Promise<VerificationResult | TaskStop> {
    const { run, task } = this;
    return runMergeGates(
      run.batch,
      {
        commit,
        parent,
        label: task.id,
        isSubject: ({ path }) => !isWithinDirectory(task.dir, path),
        approvedRemovals: this.claimed.approvedRemovals,
        waived: run.record.waived,
        onVerified: (verify) => run.channel.emit({ type: "task.verified", verify }),
      },
      (request) => this.verify(request, signal),
    );
  }

  async classifyFailure({ parent }: LandingCandidate, failure: VerificationFailure): Promise<ReworkOutcome | TaskStop> {
    const { gate, output } = failure;
    if (gate !== "verify") {
      const reason = `The task ${describeWeakening(failure)}. If the change is right: orch accept ${this.task.id}\n${output}`;
      return { kind: "blocked", gate, reason };
    }
    const base = await this.run.batch.health.check(parent, () => this.checkBase(parent));
    if (base.kind !== "verified") return base;
    if (base.verify.result !== "failed")
      return { kind: "rework", gate, feedback: `${output}\n${this.describeCleanCheckout()}` };
    // The task may be meant to fix the base, so its worker gets one more attempt unless the failure is identical.
    const isRetryExhausted =
      this.run.record.reworks["red-base"] || this.task.agent === "shell" || this.run.record.waived.length > 0;
    if (!isRetryExhausted && !isSameFailure(output, base.verify.output ?? "")) {
      return {
        kind: "rework",
        gate: "red-base",
        feedback: `Verify fails, and it already failed on the base. Fix what is within this task.\n\n${output}`,
      };
    }
    const reason = `Verify already fails on the base (${parent.slice(0, 8)}), without this task. Commit a fix to your branch, then run orch retry ${this.task.id}. On the base:\n${base.verify.output}`;
    return { kind: "blocked", gate: "red-base", reason };
  }

  private async checkBase(commit: string): Promise<VerifyResult> {
    const { repo, settings } = this.run.batch;
    const { setup, verify } = await resolveCommands(repo, settings, commit);
    if (!verify) return { kind: "verified", verify: { result: "none", milliseconds: 0 } };
    const request = { commit, commands: { setup, verify }, label: "the base" };
    const result = await verifyOnce(repo, request, () => this.verify(request, this.signal));
    if (result.kind === "verified" && result.verify.result === "failed") {
      this.run.batch.health.wasRed = true;
      this.run.batch.record({
        type: "notice",
        text: `The base is red: verify already fails on ${commit.slice(0, 8)}, and no task is at fault for that.`,
      });
    }
    return result;
  }

  private verify(request: VerifyRequest, signal: AbortSignal): Promise<VerifyResult> {
    this.enter("verify");
    return this.run.lane.verify(request, { ...this.run.channel, signal });
  }

  private describeCleanCheckout(): string {
    const { ignoredPaths } = this.claimed;
    const ignored =
      ignoredPaths.length > 0 ? `, or these, which git ignores and no commit has: ${formatList(ignoredPaths, 10)}` : "";
    return `[Verify ran in a clean checkout. It did not see edits to installed dependencies${ignored}]`;
  }

  private async applyCompletion(tree: string, parent: string): Promise<string> {
    const { repo, source } = this.run.batch;
    const edits = (await source.completion?.(this.task, (path) => readFileAt(repo, tree, path))) ?? {};
    if (Object.keys(edits).length === 0) return tree;
    return formatTreeRevision(
      await editCommit(repo, await commitTree(repo, { tree, parents: [parent], message: "orch: work" }), edits),
    );
  }

  private formatMessage(): string {
    const { id, title } = this.task;
    const accepted = this.run.record.waived.length > 0 ? `\nOrch-Accepted: ${this.run.record.waived.join(", ")}` : "";
    return `task(${id}): ${this.run.batch.mask(toSingleLine(title))}\n\n${TASK_TRAILER}: ${id}${accepted}`;
  }
}
