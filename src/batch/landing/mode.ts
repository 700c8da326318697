import type { LandingKind } from "../../journal/events.js";
import type { Batch } from "../../journal/state.js";
import type { ReviewLevel } from "../../tasks/task.js";
import type { BatchLandingStrategy, LandingContext } from "./strategy.js";

/** The rules of a landing kind that apply before its strategy is open, or in a process that never opens one. */
export interface LandingMode {
  kind: LandingKind;
  minReviewLevel: ReviewLevel;
  /** Whether a batch reads its tasks and settings only from the working branch and checkout that it started from. */
  isBoundToCheckout: boolean;
  /** Whether a new batch that starts on `workingBranch` inherits the unfinished work of `batch`. */
  inheritsFrom(batch: Batch, workingBranch: string | null): boolean;
  /** Whether a request with targets resumes `batch`, which has this landing kind, instead of starting a new one. */
  shouldResume(batch: Batch, workingBranch: string | null): boolean;
  /** The IDs of the tasks that decide the exit code of a run that requested `requestedIds`. */
  listAwaitedTasks(batch: Batch, requestedIds: string[]): string[];
  openStrategy(context: LandingContext): Promise<BatchLandingStrategy>;
}

const LANDING_MODES: Record<LandingKind, LandingMode> = {
  branch: {
    kind: "branch",
    minReviewLevel: 0,
    isBoundToCheckout: true,
    inheritsFrom: (batch, workingBranch) => batch.landing === "branch" && batch.workingBranch === workingBranch,
    shouldResume: ({ state, workingBranch }, currentBranch) =>
      (state === "interrupted" || state === "paused") && workingBranch === currentBranch,
    listAwaitedTasks: (batch, requestedIds) => (requestedIds.length > 0 ? requestedIds : batch.order),
    openStrategy: async (context) => new (await import("./branch-strategy.js")).BranchStrategy(context),
  },
  "pull-request": {
    kind: "pull-request",
    // Work that is merged without the user's involvement always gets a code review.
    minReviewLevel: 2,
    isBoundToCheckout: false,
    inheritsFrom: (batch) => batch.landing === "pull-request",
    shouldResume: () => true,
    listAwaitedTasks: (batch) => batch.order,
    openStrategy: async (context) => (await import("./pull-request-strategy.js")).openPullRequestStrategy(context),
  },
};

/** Selects the landing mode of a request or a batch. No other function chooses between the landing kinds. */
export const getLandingMode = ({ landing = "branch" }: { landing?: LandingKind }): LandingMode =>
  LANDING_MODES[landing];
