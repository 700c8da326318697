import { basename } from "node:path";
import { findTask } from "../engine/batch/control-commands.js";
import { acquireLockAndRecover, listRepositoryWorktrees } from "../engine/batch/recover.js";
import { ManagedWorktree } from "../engine/lane/managed-worktree.js";
import { TaskDirectory } from "../engine/lane/task-directory.js";
import { COMMAND_SLOT, withHostContext } from "../engine/lane/with-host-context.js";
import { resolveCommands } from "../engine/project-commands.js";
import { getCheckpointRef } from "../git/checkpoint.js";
import { resolveCommit } from "../git/objects.js";
import { getBranchRef } from "../git/refs.js";
import type { CommandContext } from "../project/command-context.js";
import { InputError } from "../support/errors.js";
import { saveUnreferencedChanges } from "../worktrees/checkpoint.js";
import { restoreIgnoredFiles } from "../worktrees/ignored-files.js";
import { readLease, writeLease } from "../worktrees/lease.js";
import { listLinkedLanes } from "../worktrees/migrate.js";
import type { Worktree } from "../worktrees/worktree.js";
import { sendControlCommand } from "./control.js";
import { type BatchHandle, findBatchTask } from "./find-batch.js";
import { getTaskCheckpoint } from "./saved-work.js";
import { readBatchInput } from "./stored-input.js";

const getWorktreeName = (id: string): string => `takeover-${id}`;

/** Stops task `id`, and gives the user a separate worktree with its work, so that the batch keeps all its lanes. */
export async function takeOverTask(
  id: string,
  context: CommandContext,
): Promise<{ taskId: string; directory: string }> {
  const { handle, task } = await findBatchTask(context, { id, latestOnly: true });
  const worktree = await findTakeoverWorktree(handle, task.id);
  if (worktree) return { taskId: task.id, directory: worktree.root };
  const batch = await sendControlCommand(handle, { type: "takeover", id });
  return { taskId: task.id, directory: await createTakeoverWorktree({ ...handle, batch }, task.id, context) };
}

/** Throws an InputError unless the user has a takeover worktree for task `id`. */
export async function requireTakeover(id: string, context: CommandContext): Promise<void> {
  const { handle, task } = await findBatchTask(context, { id, latestOnly: true });
  if (!(await findTakeoverWorktree(handle, task.id))) throw new InputError(`You have not taken ${task.id} over.`);
}

async function createTakeoverWorktree(handle: BatchHandle, id: string, context: CommandContext): Promise<string> {
  const { repo, batch } = handle;
  const task = findTask(batch, id);
  const tip = (await resolveCommit(repo, getBranchRef(batch.branch))) ?? batch.base;
  const from = (await getTaskCheckpoint(handle, task)) ?? { commit: tip, base: tip };
  const { settings, tasks } = readBatchInput(repo.store, batch.id);
  return withHostContext(repo, settings, context, async (host, channel) => {
    const managedWorktree = await ManagedWorktree.open(host, {
      name: getWorktreeName(id),
      purpose: "takeover",
      slot: COMMAND_SLOT,
    });
    const { setup } = await resolveCommands(repo, settings, from.commit);
    const failure = await managedWorktree.prepare(from, setup, channel);
    if (failure?.kind === "exited") context.say(failure.output);
    const ref = getCheckpointRef(batch.id, id, task.attempt);
    writeLease(managedWorktree.files, { ref, from, taskDirectory: task.dir, withhold: host.included });
    await restoreIgnoredFiles(managedWorktree.files, ref);
    const directory = new TaskDirectory(managedWorktree.root, task.dir);
    // Removes existing markers, so that any later one is the user's.
    for (const name of [".DONE", ".BLOCKED"]) directory.remove(name);
    const prompt = tasks.find((stored) => stored.id === id)?.prompt;
    if (prompt !== undefined && !directory.has("PROMPT.md")) directory.write("PROMPT.md", prompt);
    return managedWorktree.root;
  });
}

async function findTakeoverWorktree({ repo }: BatchHandle, id: string): Promise<Worktree | undefined> {
  // Taking the lock converts a takeover of an earlier format.
  if (listLinkedLanes(repo).length > 0) (await acquireLockAndRecover(repo))?.release();
  return (await listRepositoryWorktrees(repo)).find(
    (worktree) => basename(worktree.root) === getWorktreeName(id) && readLease(worktree),
  );
}

/** Saves the takeover worktree of task `id`, if any. It remains until `orch clean`, as a shell may be open in it. */
export async function saveTakeover(handle: BatchHandle, id: string): Promise<void> {
  const task = findTask(handle.batch, id);
  const worktree = await findTakeoverWorktree(handle, task.id);
  const lease = worktree && readLease(worktree);
  if (!worktree || !lease) return;
  // A later batch may have inherited the task.
  writeLease(worktree, { ...lease, ref: getCheckpointRef(handle.batch.id, task.id, task.attempt) });
  await saveUnreferencedChanges(worktree);
}
