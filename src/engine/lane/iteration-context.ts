import PQueue from "p-queue";
import { formatList } from "../../support/text.js";
import type { Task } from "../../tasks/task.js";
import { isDamaged, saveCheckpoint, TASK_FILES, type WorktreeCheckpoint } from "../../worktrees/checkpoint.js";
import { getIgnoredFilesDirectory, moveIgnoredFiles, restoreIgnoredFiles } from "../../worktrees/ignored-files.js";
import { markClean, type WorktreeLease, writeLease } from "../../worktrees/lease.js";
import type { IterationRequest, TaskChannel } from "../lane.js";
import type { ManagedWorktree } from "./managed-worktree.js";
import { TaskDirectory } from "./task-directory.js";

/** The state of one `IterationRequest`. The task holds the worktree's lease from construction until `finish`. */
export class IterationContext {
  readonly task: Task;
  readonly taskDirectory: TaskDirectory;
  work: WorktreeCheckpoint;
  /** Includes the current iteration once its worker has started. */
  iterationCount: number;
  private wasDamaged = false;
  private readonly lease: WorktreeLease;
  private readonly saveQueue = new PQueue({ concurrency: 1 });

  constructor(
    readonly worktree: ManagedWorktree,
    readonly request: IterationRequest,
    readonly channel: TaskChannel,
    readonly verifyCommand: string | null,
  ) {
    this.task = request.task;
    this.work = request.from;
    this.iterationCount = request.iteration - 1;
    this.taskDirectory = new TaskDirectory(worktree.root, request.task.dir);
    this.lease = {
      ref: request.ref,
      from: request.from,
      taskDirectory: request.task.dir,
      withhold: worktree.host.included,
    };
    worktree.markUsed();
    writeLease(worktree.files, this.lease);
  }

  /** Restores the ignored files of earlier iterations, and protects the task's metadata paths. */
  async restoreTaskFiles(): Promise<void> {
    const { files: worktree } = this.worktree;
    const { from, ref } = this.request;
    await worktree.protectPaths(
      [...TASK_FILES, ".reviews"].map((name) => `${this.task.dir}/${name}`),
      from,
    );
    if (from.commit !== from.base) await restoreIgnoredFiles(worktree, ref);
  }

  /** Call it when the worker has stopped, before the engine restores any of the task's files. */
  detectDamage(): void {
    this.wasDamaged ||= isDamaged(this.worktree.files, this.lease);
  }

  /** Saves a lane that has been checked out again after damage. */
  saveRestored(): Promise<WorktreeCheckpoint> {
    this.wasDamaged = false;
    return this.save("lane restored");
  }

  /** Saves a checkpoint. Pass `step` only while the worker is running. */
  save(note: string, step?: string): Promise<WorktreeCheckpoint> {
    return this.saveQueue.add(async () => {
      const previous = this.work;
      const options = { note: `${this.task.id} ${note}`, isLive: step !== undefined, wasDamaged: this.wasDamaged };
      this.work = await saveCheckpoint(this.worktree.files, this.lease, previous, options);
      const { commit, base } = this.work;
      if (commit !== previous.commit) this.channel.emit({ type: "task.checkpoint", commit, base, step });
      return this.work;
    });
  }

  /** Ends the lease, once everything is saved. Returns the ignored paths that the worker wrote. */
  async finish(): Promise<string[]> {
    const { files: worktree } = this.worktree;
    const paths = await moveIgnoredFiles(worktree, this.lease.ref);
    markClean(worktree, this.work.commit);
    const directory = getIgnoredFilesDirectory(worktree, this.lease.ref);
    const text = `Ignored by git, and so in no commit: ${formatList(paths, 10)}. They are kept in ${directory}.`;
    if (paths.length > 0) this.channel.emit({ type: "notice", text });
    return paths;
  }
}
