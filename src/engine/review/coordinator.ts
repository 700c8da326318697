import type { AgentSession } from "../../agents/agent.js";
import type { Checkpoint } from "../../git/checkpoint.js";
import type { TreeEdits } from "../../git/edit.js";
import { readFileAt } from "../../git/objects.js";
import type { ReviewRecord } from "../../journal/events.js";
import { listDirectory } from "../../support/files.js";
import { addReviewRow } from "../../tasks/status.js";
import { listApprovedRemovals } from "../gates/checks/index.js";
import { inspectWork, type WorkInspection } from "../gates/inspect.js";
import type { IterationContext } from "../lane/iteration-context.js";
import type { WorktreePool } from "../lane/worktree-pool.js";
import type { ReworkOutcome, TaskStop } from "../outcome.js";
import { isFrontendPath, listRequiredReviews, type ReviewState } from "./required-reviews.js";
import { type ReviewResult, runReviewRound } from "./round.js";

const DESIGN_FILES = ["DESIGN.md", "ai-docs/DESIGN.md", "docs/DESIGN.md"];

const formatFindings = (records: readonly ReviewRecord[]): string =>
  records.map(({ type, file, text }) => `The ${type} review (${file}) asks for changes:\n\n${text}`).join("\n\n");

const createReviewRework = (records: readonly ReviewRecord[]): ReworkOutcome | undefined =>
  records.length > 0 ? { kind: "rework", gate: "review", feedback: formatFindings(records) } : undefined;

/** Schedules the reviews of one iteration. Step reviews run concurrently with the worker; a claim awaits approval. */
export class ReviewCoordinator {
  /** The running worker session, which receives findings immediately if it supports steering. */
  workerSession: AgentSession | undefined;
  private readonly records: ReviewRecord[];
  private readonly initialRecordCount: number;
  /** Findings that the worker has not been given. */
  private undeliveredFindings: ReviewRecord[] = [];
  private readonly abortController = new AbortController();
  private stepReviews: Promise<unknown> = Promise.resolve();
  private lastStep: string | undefined;
  private speculativeFinalReview: Promise<{ digest: string; stop?: TaskStop } | undefined> | undefined;
  private isPlanReviewRunning = false;

  constructor(
    private readonly iteration: IterationContext,
    private readonly pool: WorktreePool,
  ) {
    this.records = [...iteration.request.reviews];
    this.initialRecordCount = this.records.length;
  }

  /** Step reviews run serially, and a queued one is skipped if a later step completes. Final reviews never queue. */
  onStep(pendingCheckpoint: Promise<Checkpoint>, step: string, allTicked: boolean): void {
    pendingCheckpoint.catch(() => {});
    if (this.iteration.task.reviewLevel === 0) return;
    this.lastStep = step;
    const reviewCheckpoint = async (label: string): Promise<{ digest: string; stop?: TaskStop } | undefined> => {
      const inspection = await inspectWork(this.iteration, await pendingCheckpoint);
      if (inspection.violations.length > 0 || (inspection.includedChanges.length === 0 && label === "final"))
        return undefined;
      return { digest: inspection.digest, stop: await this.runRequiredReviews(inspection, label) };
    };
    // Errors are ignored here, because `requireApproval` reruns every review that has no approval.
    if (allTicked) this.speculativeFinalReview ??= reviewCheckpoint("final").catch(() => undefined);
    else
      this.stepReviews = this.stepReviews
        .then(() => (this.lastStep === step ? reviewCheckpoint(step) : undefined))
        .catch(() => {});
  }

  /** Returns undefined only if every required review has approved `inspection.digest`. */
  async requireApproval(inspection: WorkInspection): Promise<ReworkOutcome | TaskStop | undefined> {
    if (this.iteration.task.reviewLevel > 0) this.iteration.channel.emit({ type: "task.phase", phase: "review" });
    const [speculativeResult] = await Promise.all([this.speculativeFinalReview, this.stepReviews]);
    const openFindings = this.records
      .slice(this.initialRecordCount)
      .filter(
        (record) =>
          record.verdict === "REVISE" &&
          record.step === "final" &&
          record.covers === inspection.digest &&
          record.type !== "plan",
      );
    const rework = createReviewRework([...new Set([...this.undeliveredFindings, ...openFindings])]);
    if (rework) return rework;
    if (speculativeResult?.stop && speculativeResult.digest === inspection.digest) return speculativeResult.stop;
    const stop = await this.runRequiredReviews(inspection, "final", true);
    return createReviewRework(this.undeliveredFindings) ?? stop;
  }

  /** Waits for running reviews, after aborting them if `shouldCancel`. Returns the undelivered findings. */
  async close(shouldCancel: boolean): Promise<ReworkOutcome | undefined> {
    if (shouldCancel) this.abortController.abort();
    await Promise.all([this.speculativeFinalReview, this.stepReviews]);
    return createReviewRework(this.undeliveredFindings);
  }

  /** Adds missing review rows to STATUS.md, and returns whether it changed. No worker may be running. */
  updateStatusTable(): boolean {
    const before = this.iteration.taskDirectory.read("STATUS.md");
    if (before === undefined) return false;
    const after = this.records.reduce(
      (text, record) =>
        text.includes(record.file) ? text : addReviewRow(text, { ...record, number: parseReviewNumber(record.file) }),
      before,
    );
    this.iteration.taskDirectory.write("STATUS.md", after);
    return after !== before;
  }

  /** The test files whose removal a final review of the diff `digest` has approved by name. */
  listApprovedRemovals(digest: string): string[] {
    return this.records
      .filter(({ verdict, step, covers }) => verdict === "APPROVE" && step === "final" && covers === digest)
      .flatMap(({ text }) => listApprovedRemovals(text));
  }

  /** Edits that write each review file from its record, overwriting any change by the worker. */
  createFileEdits(): TreeEdits {
    return Object.fromEntries(
      this.records.map(({ file, text }) => [`${this.iteration.task.dir}/${file}`, `${text}\n`]),
    );
  }

  private async runRequiredReviews(
    inspection: WorkInspection,
    step: string,
    isClaim = false,
  ): Promise<TaskStop | undefined> {
    const { task, worktree, channel } = this.iteration;
    const { quick, test } = worktree.host.settings;
    const isFinal = step === "final";
    const needsDesignAudit =
      isFinal &&
      !quick &&
      task.agent !== "shell" &&
      inspection.includedChanges.some(({ path }) => isFrontendPath(path));
    const design = needsDesignAudit ? await this.readDesignFile(inspection.work.base) : undefined;
    if (needsDesignAudit && isClaim && design === undefined)
      channel.emit({
        type: "notice",
        text: "Frontend files changed, and there is no DESIGN.md to audit them against.",
      });
    const state: ReviewState = {
      isFinal,
      digest: inspection.digest,
      hasChanges: inspection.includedChanges.length > 0,
      needsDesignReview: design !== undefined,
      needsBrowserReview: test,
    };
    const types = listRequiredReviews(task, state, this.records).filter(
      (type) => type !== "plan" || !this.isPlanReviewRunning,
    );
    if (types.length === 0) return undefined;
    if (isClaim && task.reviewLevel === 0) channel.emit({ type: "task.phase", phase: "review" });
    const onReview = (review: ReviewResult): void => this.recordReview(review, step, inspection.digest);
    const signal = AbortSignal.any([channel.signal, this.abortController.signal]);
    this.isPlanReviewRunning ||= types.includes("plan");
    try {
      return await runReviewRound(
        this.iteration,
        this.pool,
        { types, inspection, step, design, records: this.records, onReview },
        { ...channel, signal },
      );
    } finally {
      if (types.includes("plan")) this.isPlanReviewRunning = false;
    }
  }

  /** Reads from `base`, so that a task cannot pass by editing the design file. */
  private async readDesignFile(base: string): Promise<string | undefined> {
    const texts = await Promise.all(
      DESIGN_FILES.map((path) => readFileAt(this.iteration.worktree.host.repo, base, path)),
    );
    return texts.find((text) => text !== undefined);
  }

  private recordReview({ type, verdict, text }: ReviewResult, step: string, digest: string): void {
    const { taskDirectory, channel } = this.iteration;
    const number =
      Math.max(
        0,
        ...[...this.records.map(({ file }) => file), ...listDirectory(`${taskDirectory.absolutePath}/.reviews`)].map(
          parseReviewNumber,
        ),
      ) + 1;
    const file = `.reviews/R${String(number).padStart(3, "0")}-${type}-${step === "final" ? step : `step${step.replace(/\W/g, "_")}`}.md`;
    const review = { type, step, verdict, file, text, covers: digest };
    this.records.push(review);
    taskDirectory.write(file, `${text}\n`);
    channel.emit({ type: "task.reviewed", review });
    if (verdict === "APPROVE") return;
    if (this.workerSession?.steer(formatFindings([review])))
      channel.writeTranscript({ at: Date.now(), role: "worker", type: "prompt", text: formatFindings([review]) });
    else this.undeliveredFindings.push(review);
  }
}

const parseReviewNumber = (file: string): number => Number(file.match(/(?:^|\/)R(\d+)-/)?.[1] ?? 0);
