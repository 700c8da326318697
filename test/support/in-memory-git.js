// Replaces the git functions that the engine calls. Import this module before any module of src/engine.
import { vi } from "vitest";
import { findCheckChanges, runCheckGates } from "../../src/engine/gates/checks/index.ts";
import { verifyOnce } from "../../src/engine/gates/verified-trees.ts";
import { describeIntent } from "../../src/engine/land/intent.ts";
import { mergeCheckpoint } from "../../src/engine/land/merge-checkpoint.ts";
import { readCheckpoint, writeCheckpoint } from "../../src/git/checkpoint.ts";
import { editCommit } from "../../src/git/edit.ts";
import { commitTree, listChanges } from "../../src/git/objects.ts";
import { listRefs, updateRef } from "../../src/git/refs.ts";
import { isRepositoryMissing } from "../../src/git/repo.ts";

vi.mock(import("../../src/engine/gates/checks/index.ts"));
vi.mock(import("../../src/engine/gates/verified-trees.ts"));
vi.mock(import("../../src/engine/land/merge-checkpoint.ts"));
vi.mock(import("../../src/engine/land/intent.ts"));
vi.mock(import("../../src/git/edit.ts"));
vi.mock(import("../../src/git/objects.ts"), { spy: true });
vi.mock(import("../../src/git/refs.ts"), { spy: true });
vi.mock(import("../../src/git/repo.ts"));
vi.mock(import("../../src/git/checkpoint.ts"), { spy: true });

export const CONFLICT_MARKER = "<<<<<<<";

/**
 * Installs an empty object store. A commit is `{ files, parents, message }`, and its ID also serves as its tree's.
 * Each operation awaits `yieldToScheduler(label)`. `onBranchUpdate(commit)` is called as the branch moves.
 */
export function installInMemoryGit(yieldToScheduler, onBranchUpdate) {
  vi.clearAllMocks();
  const commits = new Map();
  const workRefs = new Map();
  const getCommit = (id) => commits.get(id.replace("^{tree}", ""));
  const createCommit = (files, parents = [], message = "") => {
    const id = `commit-${commits.size}`;
    commits.set(id, { id, files, parents, message });
    return id;
  };
  const git = { getCommit, createCommit, workRefs, branchTip: createCommit({}) };

  vi.mocked(commitTree).mockImplementation(async (_context, { tree, parents, message }) => {
    await yieldToScheduler("commit-tree");
    return createCommit(getCommit(tree).files, parents, message);
  });
  vi.mocked(mergeCheckpoint).mockImplementation(async (_context, work, onto) => {
    await yieldToScheduler("merge-tree");
    const [base, ours, theirs] = [work.base, onto, work.commit].map((id) => getCommit(id).files);
    const changedPaths = Object.keys(theirs).filter((path) => theirs[path] !== base[path]);
    const conflicts = changedPaths.filter((path) => ours[path] !== base[path] && ours[path] !== theirs[path]);
    const changes = changedPaths.map((path) => [path, conflicts.includes(path) ? CONFLICT_MARKER : theirs[path]]);
    return { tree: createCommit({ ...ours, ...Object.fromEntries(changes) }), conflicts };
  });
  vi.mocked(listRefs).mockImplementation(async () => {
    await yieldToScheduler("for-each-ref");
    return [{ commit: git.branchTip }];
  });
  vi.mocked(updateRef).mockImplementation(async (_context, _ref, commit, expectedCommit) => {
    await yieldToScheduler("update-ref");
    if (expectedCommit !== git.branchTip) throw new Error(`the branch is at ${git.branchTip}, not ${expectedCommit}`);
    onBranchUpdate(getCommit(commit));
    git.branchTip = commit;
    await yieldToScheduler("update-ref exit");
  });
  vi.mocked(writeCheckpoint).mockImplementation(async (_context, ref, previous, { tree, base = previous.base }) => {
    await yieldToScheduler("save checkpoint");
    workRefs.set(ref, { commit: createCommit(getCommit(tree).files), base });
    return workRefs.get(ref);
  });
  vi.mocked(readCheckpoint).mockImplementation(async (_context, ref) => workRefs.get(ref));
  vi.mocked(editCommit).mockImplementation(async (_context, commit) => commit);
  vi.mocked(listChanges).mockResolvedValue([]);
  vi.mocked(describeIntent).mockResolvedValue("");
  vi.mocked(isRepositoryMissing).mockReturnValue(false);
  vi.mocked(verifyOnce).mockImplementation((_repository, request, runVerify) => runVerify(request));
  vi.mocked(findCheckChanges).mockResolvedValue(undefined);
  vi.mocked(runCheckGates).mockResolvedValue(undefined);
  return git;
}
