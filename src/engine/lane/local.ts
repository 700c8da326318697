import type { Task } from "../../tasks/task.js";
import {
  createNullChannel,
  type IterationRequest,
  type Lane,
  type ResolveConflictRequest,
  type ResolveResult,
  type TaskChannel,
  type VerifyRequest,
  type VerifyResult,
  type WorkResult,
} from "../lane.js";
import { resolveCommands } from "../project-commands.js";
import type { HostContext } from "./host-context.js";
import { ManagedWorktree } from "./managed-worktree.js";
import { resolveConflict } from "./resolve.js";
import { runIteration } from "./run-iteration.js";
import { readContextFiles, SessionCache } from "./session-cache.js";
import type { SharedLaneResources } from "./shared-resources.js";
import { verifyCommit } from "./verify.js";

/** A lane on this host. Its worktree is created on first use, or by `warm`. */
export class LocalLane implements Lane {
  private readonly sessionCache = new SessionCache();
  private worktree: ManagedWorktree | undefined;
  private warming: Promise<void> | undefined;
  private dependencyCheck: Promise<unknown> | undefined;
  private readonly closeController = new AbortController();

  constructor(
    readonly number: number,
    private readonly host: HostContext,
    private readonly shared: SharedLaneResources,
  ) {}

  async work(request: IterationRequest, channel: TaskChannel): Promise<WorkResult> {
    const worktree = await this.waitForWorktree();
    // Start the session during checkout, if checkout is unlikely to change its context files.
    const canPrestart =
      request.waived.length === 0 && readContextFiles(worktree.root) === readContextFiles(this.host.repo.root);
    if (canPrestart && worktree.files.isLinked()) this.sessionCache.prestart(worktree, request.task);
    return runIteration(
      worktree,
      { ...this.shared, withWorker: (action) => this.sessionCache.withSession(worktree, request.task, action) },
      request,
      channel,
    );
  }

  async verify(request: VerifyRequest, channel: TaskChannel): Promise<VerifyResult> {
    return this.shared.verifyPool.use(async (worktree) => {
      const result = await verifyCommit(worktree, request, channel);
      this.dependencyCheck = worktree.checkDependencies();
      return result;
    });
  }

  async resolve(request: ResolveConflictRequest, channel: TaskChannel): Promise<ResolveResult> {
    return resolveConflict(await this.waitForWorktree(), request, channel);
  }

  /** Checks out `tip`, runs setup and starts a session. Errors are ignored, because `work` repeats these steps. */
  warm(task: Task, tip: string): void {
    if (this.warming) return;
    this.warming = (async () => {
      const worktree = await this.ensureWorktree();
      const { setup } = await resolveCommands(this.host.repo, this.host.settings, tip);
      if (!(await worktree.prepare({ commit: tip, base: tip }, setup, createNullChannel(this.closeController.signal))))
        this.sessionCache.prestart(worktree, task);
    })()
      .catch(() => {})
      .finally(() => {
        this.warming = undefined;
      });
  }

  get isWarm(): boolean {
    return this.sessionCache.hasSession || this.warming !== undefined;
  }

  /** Closes the cached worker session. The lane remains usable. */
  async closeCachedSession(): Promise<void> {
    await this.warming;
    await this.sessionCache.close();
  }

  async close(): Promise<void> {
    this.closeController.abort();
    await Promise.all([this.closeCachedSession(), this.dependencyCheck]);
  }

  private async waitForWorktree(): Promise<ManagedWorktree> {
    await this.warming;
    return this.ensureWorktree();
  }

  private async ensureWorktree(): Promise<ManagedWorktree> {
    this.worktree ??= await ManagedWorktree.open(this.host, {
      name: `lane-${this.number}`,
      purpose: "worker",
      slot: 3 * this.number,
    });
    return this.worktree;
  }
}
