import { join } from "node:path";
import { loadConfig } from "../../config/load.js";
import { withProcessMarker } from "../../engine/batch/recover.js";
import { PULL_REQUESTS_LABEL } from "../../journal/state.js";
import { openPullRequestLanding } from "../../landing/pull-request/strategy.js";
import { openBacklog } from "../../sources/index.js";
import type { Task } from "../../tasks/task.js";
import { SOURCE_NAMES } from "./source-names.js";
import type { BatchLandingStrategy, LandingContext } from "./strategy.js";

/** Lands each task through a pull request. Work starts from origin's default branch, so the checkout is not used. */
export async function openPullRequestStrategy(context: LandingContext): Promise<BatchLandingStrategy> {
  const { project, source, request, getBatch, recordNotice, haltBatch } = context;
  const landing = await openPullRequestLanding({
    repo: withProcessMarker(project.repo),
    source,
    request: { branch: request.branch, loop: request.loop },
    sourceNames: SOURCE_NAMES,
    readTasks: (root) => readTasks(context, root),
    getBatch,
    recordNotice,
    haltBatch,
  });
  return {
    tip: landing.tip,
    land: landing.land,
    syncBacklog: landing.syncBacklog,
    unblockTasks: landing.unblockTasks,
    planTarget: async () => ({}),
    getReservations: async () => new Map(),
    validateCheckout() {},
    startBatch: async () => ({ branch: PULL_REQUESTS_LABEL, tip: await landing.tip(), events: [] }),
    async addTasks() {},
    // A pull request that was waiting for approval may have been approved since.
    shouldRetryOnResume: (task) => task.state === "blocked",
    handleOutcome(task, outcome) {
      if (outcome.kind !== "blocked" && outcome.kind !== "failed") return;
      if (outcome.kind === "blocked") landing.recordBlockedTasks();
      if (outcome.gate === "review") haltBatch(`The loop has halted at ${task.id}. ${outcome.reason}`);
    },
  };
}

/** Reads the tasks of `source` from `root`, a directory with task files that were exported from a commit. */
async function readTasks({ project: { repo }, source, request }: LandingContext, root: string): Promise<Task[]> {
  const { tasks } = await openBacklog({
    root,
    env: repo.env,
    cacheDir: join(repo.commonDir, "orch", "cache", "upstream"),
    areas: (await loadConfig(repo.root)).config.areas,
    named: { name: source.name, file: "", line: 0 },
    tag: request.options.tag,
  });
  return tasks;
}
