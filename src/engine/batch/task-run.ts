import { type Checkpoint, getCheckpointRef, writeCheckpoint } from "../../git/checkpoint.js";
import { editCommit } from "../../git/edit.js";
import type { TaskRecord } from "../../journal/state.js";
import { formatList } from "../../support/text.js";
import { isSameDefinition } from "../../tasks/definition.js";
import type { Task } from "../../tasks/task.js";
import { mergeCheckpoint } from "../land/merge-checkpoint.js";
import type { IterationRequest, Lane, TaskChannel, WorkResult } from "../lane.js";
import type { BatchContext } from "./context.js";
import { addTaskDirectory, readOriginalTaskFiles } from "./original-files.js";
import { findSavedWork } from "./saved-work.js";

/** A running task and its latest checkpoint. */
export class TaskRun {
  work: Checkpoint = { commit: "", base: "" };
  original: IterationRequest["original"] = { prompt: "" };
  private readonly ref: string;
  private conflictedPaths: string[] = [];

  constructor(
    readonly batch: BatchContext,
    readonly task: Task,
    readonly lane: Lane,
    readonly channel: TaskChannel,
  ) {
    this.ref = getCheckpointRef(batch.state.id, task.id, this.record.attempt);
  }

  get record(): TaskRecord {
    return this.batch.state.tasks[this.task.id] as TaskRecord;
  }

  /** Starts from the task's saved work, where there is any, and otherwise from the tip. */
  async initialize(): Promise<void> {
    const { repo, landing } = this.batch;
    const tip = await landing.tip();
    const saved = await findSavedWork(repo, this.batch.state.id, this.record);
    if (!saved) return this.startAt(tip);
    this.work = saved;
    await this.rebaseOntoTip();
  }

  /**
   * Rebases the work onto the current tip. Conflicts go to the worker only if it has to run anyway, and are
   * otherwise left for the merge agent.
   */
  async rebaseOntoTip(): Promise<void> {
    const { repo, landing } = this.batch;
    const tip = await landing.tip();
    const previousFiles = await readOriginalTaskFiles(repo, this.task, this.work.base);
    this.original = previousFiles;
    if (this.work.base === tip) return;
    const currentFiles = await readOriginalTaskFiles(repo, this.task, tip);
    // A change to the definition invalidates the claim.
    const isRedefined = !isSameDefinition(previousFiles.prompt, currentFiles.prompt);
    const commit = isRedefined
      ? await editCommit(repo, this.work.commit, { [`${this.task.dir}/.DONE`]: null })
      : this.work.commit;
    const { tree, conflicts } = await mergeCheckpoint(repo, { ...this.work, commit }, tip, this.task.dir);
    const willRunWorker = (isRedefined || this.record.feedback !== undefined) && this.record.waived.length === 0;
    if (this.task.agent === "shell" && willRunWorker && (isRedefined || conflicts.length > 0))
      return this.restartAt(tip);
    if (conflicts.length > 0 && !willRunWorker) return;
    await this.save(tree, tip, "moved onto the tip", conflicts);
    this.conflictedPaths = conflicts;
    this.original = currentFiles;
  }

  async runIteration(note?: string): Promise<WorkResult> {
    const { task, record, batch } = this;
    const conflictFeedback =
      this.conflictedPaths.length > 0 &&
      `The files now hold what has landed since, with conflict markers in ${formatList(this.conflictedPaths, 20)}. Resolve them so that both sides' work is kept.`;
    this.conflictedPaths = [];
    const result = await this.lane.work(
      {
        task,
        ref: this.ref,
        from: this.work,
        original: this.original,
        sourceFiles: task.prompt === undefined ? [] : batch.source.paths([task]),
        iteration: record.iterations + 1,
        brief: batch.briefs[task.id],
        feedback: [record.feedback, conflictFeedback].filter(Boolean).join("\n\n") || undefined,
        note,
        reviews: record.reviews,
        waived: record.waived,
      },
      this.channel,
    );
    this.work = result.work;
    return result;
  }

  async save(tree: string, base: string, note: string, conflicts?: string[]): Promise<void> {
    this.work = await writeCheckpoint(this.batch.repo, this.ref, this.work, {
      tree,
      base,
      conflicts,
      note: `${this.task.id} ${note}`,
    });
    this.channel.emit({ type: "task.checkpoint", ...this.work });
  }

  private async startAt(tip: string): Promise<void> {
    const { isInBase: inBase, ...original } = await readOriginalTaskFiles(this.batch.repo, this.task, tip);
    this.original = original;
    this.work = { commit: inBase ? tip : await addTaskDirectory(this.batch.repo, this.task, tip), base: tip };
  }

  /** A script cannot resolve a conflict, but it can run again. The earlier work stays in the ref's history. */
  private async restartAt(tip: string): Promise<void> {
    const previousWork = this.work;
    await this.startAt(tip);
    const start = this.work.commit;
    this.work = previousWork;
    await this.save(`${start}^{tree}`, tip, "started over on the tip");
  }
}
