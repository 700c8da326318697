import { readBatch } from "../journal/read.js";
import { type Batch, listTasks } from "../journal/state.js";
import { BLOCKED_FILE, BlockedTaskStore, isSameId } from "../landing/pull-request/blocked-task-store.js";
import { loadBacklog, type SourceChoice } from "../project/backlog.js";
import type { CommandContext } from "../project/command-context.js";
import { openProject, type Project } from "../project/project.js";
import { InputError, isError } from "../support/errors.js";
import type { Task } from "../tasks/task.js";
import { listReservedTaskIds } from "./dev/reserved-tasks.js";
import { SOURCE_NAMES } from "./landing/source-names.js";
import type { BatchOptions, RunRequest } from "./request.js";
import { readBatchInput } from "./stored-input.js";

export interface LoopOptions {
  skip: string[];
  unblock: string[];
  source?: string;
}

/** Unblocks the tasks in `choices.unblock`, and returns the request that lands the backlog through pull requests. */
export async function createLoopRequest(
  choices: LoopOptions,
  options: BatchOptions,
  context: CommandContext,
): Promise<RunRequest> {
  const project = await openProject(context);
  const { fresh, ...sourceChoice } = resolveLoopSource(project, { source: choices.source, tag: options.tag });
  const skip = [
    ...(await applyChoices(project, choices, sourceChoice, context)),
    ...(await listReservedTaskIds(project, sourceChoice, context)),
  ];
  return {
    cwd: context.cwd,
    targets: ["all"],
    options: { ...options, ...sourceChoice },
    skip,
    fresh,
    landing: "pull-request",
    loop: true,
  };
}

/**
 * Keeps the previous loop's source unless `requested` names another. `fresh` is false while the previous batch has
 * unfinished work from that source. A fresh batch has a new budget, and runs a reopened ticket again.
 */
function resolveLoopSource({ repo }: Project, requested: SourceChoice): SourceChoice & { fresh: boolean } {
  const latestBatch = readBatch(repo.store);
  if (latestBatch?.landing !== "pull-request") return { ...requested, fresh: false };
  const stored = readBatchInput(repo.store, latestBatch.id);
  const { options } = stored.request;
  const source = requested.source ?? options.source;
  const isSameSource = !requested.source || requested.source === stored.source;
  const tag = requested.tag ?? (isSameSource ? options.tag : undefined);
  return { source, tag, fresh: !isSameSource || tag !== options.tag || hasNoResumableWork(latestBatch) };
}

const hasNoResumableWork = (batch: Batch): boolean =>
  batch.state === "finished" && listTasks(batch).every((task) => task.state === "done" || !task.checkpoint);

/**
 * Unblocks `unblock`, and returns the canonical IDs for `skip`. Throws on an unknown ID, so that no typo gets a task
 * merged.
 */
async function applyChoices(
  project: Project,
  { skip, unblock }: LoopOptions,
  sourceChoice: SourceChoice,
  context: CommandContext,
): Promise<string[]> {
  if (skip.length + unblock.length === 0) return [];
  const { source, tasks, problems } = await loadBacklog(project, sourceChoice);
  const store = new BlockedTaskStore(project.repo.root, source.name, SOURCE_NAMES);
  const findTask = (id: string): Task | undefined => tasks.find((task) => isSameId(task.id, id));
  const isStored = (id: string): boolean => store.entries().some((entry) => isSameId(entry.task_id, id));
  const unknown = [...skip, ...unblock.filter((id) => !isStored(id))].filter((id) => !findTask(id));
  if (unknown.length > 0) {
    if (problems.some(isError)) throw new InputError(problems.filter(isError));
    throw new InputError(`The source ${source.name} has no task ${unknown.join(", ")}. orch list shows its IDs.`);
  }
  for (const id of unblock) {
    const task = findTask(id);
    if (task?.state === "blocked") context.say(`${id} stays blocked until ${task.file} no longer says so.`);
    else context.say(isStored(id) ? `Unblocked ${id}.` : `${id} is not in ${BLOCKED_FILE}.`);
  }
  store.remove(unblock);
  return skip.flatMap((id) => findTask(id)?.id ?? []);
}
