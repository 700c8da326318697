import { createHostFailure } from "../../engine/errors.js";
import { getBranchRef, listRefs, updateRef } from "../../git/refs.js";
import type { Repo } from "../../git/repo.js";

/** The branch that tasks land on. It moves only by compare-and-swap, from what the engine last put there. */
export class OrchBranch {
  constructor(
    private readonly repo: Repo,
    readonly name: string,
    public tip: string,
    private readonly notice: (text: string) => void,
  ) {}

  /** Moves the branch to `commit`. Returns a host failure if the branch is checked out. */
  async advance(commit: string): Promise<ReturnType<typeof createHostFailure> | undefined> {
    if (commit === this.tip) return undefined;
    const { repo, name } = this;
    const [ref] = await listRefs(repo, getBranchRef(name));
    if (ref?.worktree) {
      return createHostFailure(
        `${name} is checked out in ${ref.worktree}, and landing would move it under you. Switch to another branch there, then run: orch resume`,
      );
    }
    if (ref && ref.commit !== this.tip) {
      const backupRef = `refs/orch/found/branch-${ref.commit.slice(0, 8)}`;
      await updateRef(repo, backupRef, ref.commit);
      this.notice(
        `Something else moved ${name} while the batch ran. Those commits passed no gate, so they were taken off it, and kept as ${backupRef}.`,
      );
    }
    await updateRef(repo, getBranchRef(name), commit, ref?.commit ?? "");
    this.tip = commit;
    return undefined;
  }
}
