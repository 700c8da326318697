import PQueue from "p-queue";
import type { LandingRequest, LandingStrategy } from "../../engine/landing.js";
import type { TaskStop } from "../../engine/outcome.js";
import { PushRejectedError, RemoteUnreachableError } from "../../git/remote.js";
import { readGitSettings } from "../../git/settings.js";
import { excludeLocally } from "../../git/trees.js";
import { ServiceError } from "../../http/errors.js";
import { InputError } from "../../support/errors.js";
import { createEnvironmentMask } from "../../support/secrets.js";
import type { Task } from "../../tasks/task.js";
import { BLOCKED_FILE, BlockedTaskStore } from "./blocked-task-store.js";
import type { LandingOptions, PullRequestContext, PullRequestTaskContext } from "./context.js";
import { landPullRequest } from "./land.js";
import { markMergedTasksDone } from "./merged-tasks.js";
import { getStateDirectory, PullRequestStateStore } from "./state-store.js";
import { createTaskBranchName } from "./templates.js";
import { readCheckTimeouts } from "./timeouts.js";
import { openUpstream } from "./upstream.js";

export interface PullRequestLanding extends LandingStrategy {
  /** Returns `tasks`, with merged tasks marked as done and tasks in the blocked-task file marked as blocked. */
  syncBacklog(tasks: Task[]): Promise<Task[]>;
  /** Records the batch's blocked tasks, so that later loops skip them. */
  recordBlockedTasks(): void;
  /** Removes `ids` from the blocked-task file. */
  unblockTasks(ids: string[]): void;
}

/** An unknown host, or a credential that is missing or refused, is an InputError. */
export async function openPullRequestLanding(options: LandingOptions): Promise<PullRequestLanding> {
  const { repo, source, request } = options;
  const context = await openContext(options);
  const blockedTasks = request.loop
    ? new BlockedTaskStore(repo.root, source.name, options.sourceNames, context.mask)
    : undefined;
  if (blockedTasks) await excludeLocally(repo, BLOCKED_FILE);
  const mergeMutex = new PQueue({ concurrency: 1 });
  return {
    // The last fetch holds every task that has landed, so work can start from it while origin is out of reach.
    tip: () => context.tip().catch(context.lastTip),
    land: (landingRequest) =>
      landPullRequest(createTaskContext(context, landingRequest), mergeMutex).catch(
        (error): TaskStop => (landingRequest.signal.aborted ? { kind: "stopped" } : classifyError(context, error)),
      ),
    async syncBacklog(tasks) {
      const current = await markMergedTasksDone(context, tasks);
      return blockedTasks ? blockedTasks.apply(current) : current;
    },
    recordBlockedTasks: () => blockedTasks?.recordFrom(options.getBatch()),
    unblockTasks: (ids) => blockedTasks?.remove(ids),
  };
}

async function openContext(options: LandingOptions): Promise<PullRequestContext> {
  const { repo, source, request } = options;
  const timeouts = readCheckTimeouts(repo.env);
  const [upstream, { sign, identity }] = await Promise.all([openUpstream(repo), readGitSettings(repo)]);
  if (request.branch === upstream.host.defaultBranch) {
    throw new InputError(`${request.branch} is the default branch, which Orchard never pushes. Name another.`);
  }
  const mask = createEnvironmentMask(repo.env);
  return {
    ...options,
    ...upstream,
    repo: { ...repo, env: { ...repo.env, ...identity } },
    mask,
    timeouts,
    sign,
    stateDirectory: getStateDirectory(repo, request.branch ?? source.name),
  };
}

function createTaskContext(context: PullRequestContext, landingRequest: LandingRequest): PullRequestTaskContext {
  const { id, title } = landingRequest.task;
  const stateStore = new PullRequestStateStore(context.stateDirectory, id);
  const { reported } = stateStore.entry;
  // The ticket was opened again after its merge.
  if (reported && reported.batch !== context.getBatch().id) stateStore.resetState();
  const branch =
    stateStore.entry.branch ??
    context.request.branch ??
    createTaskBranchName(id, context.mask(title), context.isPrefixTaken);
  return { ...context, landingRequest, stateStore, branch, verifiedTrees: new Map(), firstSeenTimes: new Map() };
}

function classifyError({ haltBatch, mask }: PullRequestContext, error: unknown): TaskStop {
  if (error instanceof PushRejectedError) return { kind: "failed", reason: mask(error.message) };
  if (error instanceof RemoteUnreachableError)
    return { kind: "infrastructure", failure: { cause: "outage", message: error.message } };
  if (!(error instanceof ServiceError)) throw error;
  const { kind, message, wait } = error;
  if (kind === "refused") {
    // Halts the batch, because the host would refuse every later task too, after its agents have run.
    haltBatch(message);
    return { kind: "stopped" };
  }
  const cause = ({ auth: "login", limit: "limit", unavailable: "outage" } as const)[kind];
  return {
    kind: "infrastructure",
    failure: { cause, message, until: wait === undefined ? undefined : Date.now() + wait },
  };
}
