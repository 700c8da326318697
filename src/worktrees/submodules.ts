import { copyObjects } from "../git/copy-objects.js";
import { commitTree, formatTreeRevision, resolveCommit } from "../git/objects.js";
import { updateRef } from "../git/refs.js";
import type { Repo } from "../git/repo.js";
import { tryRunGit } from "../git/run.js";
import { importCommits, keepCommit } from "./agent-commits.js";
import { captureTree } from "./capture.js";
import { readPrivateState } from "./private-repository.js";
import type { Worktree } from "./worktree.js";

/**
 * A checkpoint holds only a pointer to a submodule. This saves the files of each changed submodule in `destination`,
 * under `<ref>-in/`, and returns their paths. Moving one to a commit that the user's copy has is not a change.
 */
export async function saveSubmodules(worktree: Worktree, destination: Repo, ref: string): Promise<string[]> {
  const changedPaths: string[] = [];
  for (const [index, { path, worktree: submodule }] of (await worktree.listSubmodules()).entries()) {
    if (!submodule?.isCheckedOut()) continue;
    const nestedPaths = await saveSubmodules(submodule, destination, `${ref}-in/${index}`);
    changedPaths.push(...nestedPaths.map((nestedPath) => `${path}/${nestedPath}`));
    const { head = "", refCommits } = readPrivateState(submodule.paths.privateGitDirectory, submodule.source);
    const isKnown = (await resolveCommit(submodule.repo, head)) !== undefined;
    for (const tip of await importCommits(
      submodule,
      refCommits.filter((id) => id !== head),
      isKnown ? [head] : [],
    ))
      await keepCommit(submodule.repo, path, tip);
    const { tree } = await captureTree(submodule);
    if (
      (await tryRunGit(submodule.repo, ["rev-parse", "-q", "--verify", formatTreeRevision(head)])).stdout.trim() ===
      tree
    )
      continue;
    await copyObjects(submodule.repo, destination, [tree]);
    const commit = await commitTree(destination, { tree, parents: [], message: `checkpoint: ${path} at ${head}` });
    await updateRef(destination, `${ref}-in/${index}-${tree.slice(0, 8)}`, commit);
    changedPaths.push(path);
  }
  return changedPaths;
}
