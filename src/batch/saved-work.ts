import { findTask } from "../engine/batch/control-commands.js";
import { acquireLockAndRecover } from "../engine/batch/recover.js";
import { findSavedWork } from "../engine/batch/saved-work.js";
import { type Checkpoint, getCheckpointRef, readCheckpoint } from "../git/checkpoint.js";
import { commitTree, formatTreeRevision, getPatch } from "../git/objects.js";
import { getBranchRef, isBranchName, listRefs, updateRef } from "../git/refs.js";
import { openRepo, type Repo } from "../git/repo.js";
import { readGitSettings } from "../git/settings.js";
import { type FileSummary, getDiffSummary } from "../git/summary.js";
import type { TaskRecord } from "../journal/state.js";
import type { CommandContext } from "../project/command-context.js";
import { InputError } from "../support/errors.js";
import { toSingleLine } from "../support/text.js";
import { type BatchHandle, findBatch, hasTask, iterateBatches } from "./find-batch.js";

export interface SavedWorkQuery {
  id: string;
  batch?: string;
  attempt?: number;
}

export interface TaskDiff extends Checkpoint {
  id: string;
  batch: string;
  files: FileSummary[];
  /** The patch. Empty with `stat`. */
  diff: string;
}

export async function readTaskDiff(
  query: SavedWorkQuery & { stat?: boolean },
  context: CommandContext,
): Promise<TaskDiff> {
  const { handle, task, checkpoint } = await findCheckpoint(query, context);
  const files = await getDiffSummary(handle.repo, checkpoint.base, checkpoint.commit);
  const patch = query.stat ? "" : await getPatch(handle.repo, checkpoint.base, checkpoint.commit);
  return { id: task.id, batch: handle.batch.id, ...checkpoint, files, diff: patch };
}

/** Creates a branch that has a task's saved work as one commit. */
export async function rescueTask(
  query: SavedWorkQuery & { branch?: string },
  context: CommandContext,
): Promise<{ id: string; branch: string; commit: string }> {
  const { handle, task, checkpoint } = await findCheckpoint(query, context);
  const repo = { ...handle.repo, env: { ...handle.repo.env, ...(await readGitSettings(handle.repo)).identity } };
  const branch = await chooseBranchName(repo, task, query.branch);
  const commit = await commitTree(repo, {
    tree: formatTreeRevision(checkpoint.commit),
    parents: [checkpoint.base],
    message: `Rescued work on ${task.id}: ${toSingleLine(task.title)}`,
  });
  await updateRef(repo, getBranchRef(branch), commit, "");
  return { id: task.id, branch, commit };
}

async function chooseBranchName(repo: Repo, { id }: TaskRecord, requestedName?: string): Promise<string> {
  const branches = (await listRefs(repo, "refs/heads/")).map(({ name }) => name.slice(getBranchRef("").length));
  // Git cannot have both `a` and `a/b`.
  const findConflictingBranch = (name: string): string | undefined =>
    branches.find((other) => `${other}/`.startsWith(`${name}/`) || name.startsWith(`${other}/`));
  if (requestedName === undefined) {
    const baseName = `rescue${branches.includes("rescue") ? "-" : "/"}${id}`;
    let name = baseName;
    for (let suffix = 2; findConflictingBranch(name); suffix++) name = `${baseName}-${suffix}`;
    return name;
  }
  if (!(await isBranchName(repo, requestedName)))
    throw new InputError(`Git allows no branch named "${requestedName}". Choose another name.`);
  if (findConflictingBranch(requestedName))
    throw new InputError(`The branch ${findConflictingBranch(requestedName)} exists. Choose another name.`);
  return requestedName;
}

/** Finds the newest checkpoint of task `id`, in the newest batch that has one. */
async function findCheckpoint(
  { id, batch: name, attempt }: SavedWorkQuery,
  context: CommandContext,
): Promise<{ handle: BatchHandle; task: TaskRecord; checkpoint: Checkpoint }> {
  const newest = await findBatch(context, { id, batch: name });
  const { id: taskId } = findTask(newest.batch, id);
  for (const handle of name ? [newest] : iterateBatches(await openRepo(context.cwd, context.env))) {
    if (!hasTask(handle.batch, id)) continue;
    // Taking the lock saves the unreferenced work in the lanes of a killed batch.
    if (handle.batch.state === "interrupted") (await acquireLockAndRecover(handle.repo))?.release();
    const task = findTask(handle.batch, id);
    const checkpoint = await getTaskCheckpoint(handle, task, attempt);
    if (checkpoint) return { handle, task, checkpoint };
  }
  throw new InputError(`${taskId} has no saved work${attempt ? ` from attempt ${attempt}` : " yet"}.`);
}

export async function getTaskCheckpoint(
  { repo, batch }: BatchHandle,
  task: TaskRecord,
  attempt?: number,
): Promise<Checkpoint | undefined> {
  if (attempt !== undefined) return readCheckpoint(repo, getCheckpointRef(batch.id, task.id, attempt));
  if (task.commit && task.verify?.result !== "earlier") return { commit: task.commit, base: `${task.commit}^` };
  return findSavedWork(repo, batch.id, task);
}
