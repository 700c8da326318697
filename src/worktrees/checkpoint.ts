import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import { type Checkpoint, readCheckpoint, writeCheckpoint } from "../git/checkpoint.js";
import { commitTree, formatTreeRevision, resolveCommit } from "../git/objects.js";
import { importCommits, keepCommit, listUnmergedCommits, rebaseSnapshot, undoRebase } from "./agent-commits.js";
import { captureTree } from "./capture.js";
import { moveIgnoredFiles } from "./ignored-files.js";
import { markClean, readCleanCommit, readLease, type WorktreeLease } from "./lease.js";
import { readPrivateState } from "./private-repository.js";
import { saveSubmodules } from "./submodules.js";
import type { Worktree } from "./worktree.js";

export const TASK_FILES = ["PROMPT.md", "STATUS.md", ".DONE", ".BLOCKED"];

export interface WorktreeCheckpoint extends Checkpoint {
  tree?: string;
  /** Submodules with changes inside them. They are saved under refs of their own. */
  submodules?: string[];
  /** Files outside the task's directory that a damaged worktree has lost. The checkpoint still has them. */
  missingPaths?: string[];
}

export interface CheckpointOptions {
  note: string;
  /** An agent is working in the worktree. */
  isLive?: boolean;
  /** The result of an earlier `isDamaged`, if the engine has since rewritten the task's files. */
  wasDamaged?: boolean;
}

/** No task removes its own definition or `.git`, so without them a missing file is no evidence of a deletion. */
export const isDamaged = (worktree: Worktree, { taskDirectory }: WorktreeLease): boolean =>
  !worktree.isLinked() || !existsSync(join(worktree.root, taskDirectory, "PROMPT.md"));

/** Saves the worktree's files and the agent's commits under `lease.ref`, after `previous`, unless nothing changed. */
export async function saveCheckpoint(
  worktree: Worktree,
  lease: WorktreeLease,
  previous: WorktreeCheckpoint,
  { note, isLive = false, wasDamaged = false }: CheckpointOptions,
): Promise<WorktreeCheckpoint> {
  const { repo } = worktree;
  const { base } = previous;
  const force = TASK_FILES.map((name) => `${lease.taskDirectory}/${name}`);
  const ignoreDeletions = wasDamaged || isDamaged(worktree, lease);
  const submodules = isLive ? [] : await saveSubmodules(worktree, repo, lease.ref);
  const state = readPrivateState(worktree.paths.privateGitDirectory, worktree.source);
  const objectIds = [state.head ?? [], state.rebaseOrigin ?? [], state.refCommits, state.reflogCommits].flat();
  const [capture, keep] = await Promise.all([
    captureTree(worktree, { force, withhold: lease.withhold, isLive, ignoreDeletions }),
    importCommits(worktree, objectIds, [base, previous.commit]),
  ]);
  const head = (state.head && state.head !== base && (await resolveCommit(repo, state.head))) || base;
  // A worker that claims its task in the middle of a rebase is claiming the files as they are.
  const rebaseOrigin = existsSync(join(worktree.root, lease.taskDirectory, ".DONE")) ? undefined : state.rebaseOrigin;
  const captured = { tree: capture.tree, head, keep };
  const restored = rebaseOrigin ? await undoRebase(repo, captured, rebaseOrigin) : captured;
  const snapshot = state.hasOnlyCommitted ? restored : await rebaseSnapshot(repo, restored, base);
  if (!isLive) {
    // A stash or side branch is not in the commit that lands, so it must outlast the task's own ref.
    for (const commit of await listUnmergedCommits(
      repo,
      state.refCommits.filter((id) => id !== base),
      snapshot.head,
    ))
      await keepCommit(worktree.repo, basename(lease.taskDirectory), commit);
  }
  const { tree } = snapshot;
  const isSame = tree === previous.tree && snapshot.keep.length === 0;
  const work = isSame
    ? previous
    : await writeCheckpoint(repo, lease.ref, previous, { tree, note, keep: snapshot.keep });
  const missingPaths = capture.missingPaths.filter((path) => !path.startsWith(`${lease.taskDirectory}/`));
  return { ...work, tree, submodules, missingPaths };
}

/** Saves whatever the worktree holds that no ref has: a killed worker's files, or the user's edits to an idle lane. */
export async function saveUnreferencedChanges(worktree: Worktree): Promise<void> {
  const lease = readLease(worktree);
  if (lease) {
    const previous = (await readCheckpoint(worktree.repo, lease.ref)) ?? lease.from;
    const { commit } = await saveCheckpoint(worktree, lease, previous, { note: "recovered from its lane" });
    await moveIgnoredFiles(worktree, lease.ref);
    return markClean(worktree, commit);
  }
  const cleanCommit = readCleanCommit(worktree);
  if (!cleanCommit || !existsSync(worktree.root)) return;
  const name = basename(worktree.root);
  const [{ tree }, cleanTree] = await Promise.all([
    captureTree(worktree, { ignoreDeletions: true }),
    worktree.git(["rev-parse", "--revs-only", formatTreeRevision(cleanCommit)]),
  ]);
  await moveIgnoredFiles(worktree, `refs/orch/found/${name}-${Date.now()}`);
  const { refCommits, reflogCommits } = readPrivateState(worktree.paths.privateGitDirectory, worktree.source);
  const savedCommits = cleanTree ? [cleanCommit] : [];
  for (const tip of await importCommits(worktree, [...refCommits, ...reflogCommits], savedCommits))
    await keepCommit(worktree.repo, name, tip);
  if (tree === cleanTree) return;
  const message = `checkpoint: files found in ${name}`;
  const commit = await commitTree(worktree.repo, { tree, parents: cleanTree ? [cleanCommit] : [], message });
  await keepCommit(worktree.repo, name, commit);
  markClean(worktree, commit);
}
