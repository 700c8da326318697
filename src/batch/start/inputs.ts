import { existsSync } from "node:fs";
import { join } from "node:path";
import { omitUndefined } from "../../config/load.js";
import type { Settings } from "../../engine/settings.js";
import { readStatus } from "../../git/status.js";
import type { Batch } from "../../journal/state.js";
import { loadBacklog } from "../../project/backlog.js";
import type { Project } from "../../project/project.js";
import { getSandboxOption } from "../../project/select-agent.js";
import { addTargetAreas } from "../../project/target-areas.js";
import { InputError } from "../../support/errors.js";
import type { Backlog, TaskSource } from "../../tasks/source.js";
import { getLandingMode } from "../landing/mode.js";
import type { RunRequest } from "../request.js";
import { resolveSettings } from "../settings.js";
import { getBacklogName, getSourceChoice, type StoredBatchInput } from "../stored-input.js";
import type { CheckoutStatus } from "./start-branch.js";

/** The tasks and settings that a batch reads from the user's checkout. */
export interface BatchInputs {
  backlogName: string;
  backlog: Backlog;
  source: TaskSource;
  settings: Settings;
  /** False if the user has left the branch or checkout that the batch started from. The stored input is used then. */
  isCheckoutCurrent: boolean;
}

export async function readCheckout({ repo }: Project): Promise<CheckoutStatus> {
  const { head, ...status } = await readStatus(repo);
  if (head) return { ...status, head };
  throw new InputError(
    'This repository has no commits yet, and workers start from one. Run: git add -A && git commit -m "Start"',
  );
}

/** Reads the tasks and settings. Runs at each resume, so that the user can fix them in between. */
export async function readBatchInputs(
  project: Project,
  request: RunRequest,
  branch: string | null,
  resumed?: { batch: Batch; stored: StoredBatchInput },
): Promise<BatchInputs> {
  const areas = new Set(
    resumed?.stored.tasks.flatMap(({ dir, prompt }) =>
      prompt === undefined ? join(project.repo.root, dir, "..") : [],
    ),
  );
  const targets = [...request.targets, ...areas];
  // A finished batch determines the source only if the request has no targets of its own.
  const usesStoredSource = resumed && (request.targets.length === 0 || resumed.batch.state !== "finished");
  const choice = {
    ...(usesStoredSource ? getSourceChoice(resumed.stored) : {}),
    ...omitUndefined({ source: request.options.source, tag: request.options.tag }),
  };
  const { source, ...backlog } = await loadBacklog(addTargetAreas(project, targets, request.cwd), choice);
  const backlogName = getBacklogName(source.name, backlog.tasks);
  const settings = resolveSettings(project, request);
  // A checkout that is no longer at its recorded path has been renamed, and is still the same one.
  const isOtherCheckout = resumed && resumed.batch.checkout !== project.repo.root && existsSync(resumed.batch.checkout);
  const hasCheckoutChanged = resumed && (resumed.batch.workingBranch !== branch || isOtherCheckout);
  if (!hasCheckoutChanged || !getLandingMode(request).isBoundToCheckout)
    return { backlogName, backlog, source, settings, isCheckoutCurrent: true };
  const { stored } = resumed;
  const members = new Set(stored.tasks.map(({ id }) => id));
  const tasks = stored.tasks.map((task) => ({
    ...task,
    dependencies: task.dependencies.filter(({ id }) => members.has(id)),
  }));
  const budgets = {
    budget: settings.budget ?? stored.settings.budget,
    taskBudget: settings.taskBudget ?? stored.settings.taskBudget,
  };
  const agents = structuredClone(stored.settings.agents);
  for (const agent of Object.values(agents)) agent.sandbox = settings.sandbox;
  return {
    backlogName: resumed.batch.backlog,
    backlog: { tasks, problems: [] },
    source,
    settings: {
      ...stored.settings,
      ...budgets,
      ...(getSandboxOption(request.options) && { sandbox: settings.sandbox, agents }),
    },
    isCheckoutCurrent: false,
  };
}
