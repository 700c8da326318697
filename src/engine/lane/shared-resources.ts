import type { WorktreePool } from "./worktree-pool.js";

/** The resources shared by the lanes of one host. */
export interface SharedLaneResources {
  reviewPool: WorktreePool;
  verifyPool: WorktreePool;
  /** Called when a worker has started, after which prewarming no longer delays it. */
  onWorkerStarted?(): void;
}
