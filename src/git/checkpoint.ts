import { listCommitsWithTrailer } from "./history.js";
import { commitTree } from "./objects.js";
import { listRefs, updateRef } from "./refs.js";
import type { GitContext } from "./run.js";

/** A snapshot of a task's files, and the landed commit that it is based on. `commit` equals `base` before any change. */
export interface Checkpoint {
  commit: string;
  base: string;
}

/** A merge that left conflict markers in a task's work. */
export interface ConflictRecord {
  /** The work before the merge. The other side is the base. */
  side: string;
  paths: string[];
}

const BASE_TRAILER = "Orch-Base";
const CONFLICT_TRAILER = "Orch-Conflict";

export const getCheckpointRef = (batch: string, task: string, attempt: number | string): string =>
  `refs/orch/${batch}/${task}/${attempt}`;

/**
 * Saves `tree` under `ref`, after `previous`. Each checkpoint has the ones before it as ancestors, so one ref keeps
 * them all, and it names its base, so the ref alone is enough to resume from.
 */
export async function writeCheckpoint(
  context: GitContext,
  ref: string,
  previous: Checkpoint,
  next: { tree: string; note: string; base?: string; keep?: string[]; conflicts?: string[] },
): Promise<Checkpoint> {
  const base = next.base ?? previous.base;
  const parents = [previous.commit, ...(base === previous.base ? [] : [base]), ...(next.keep ?? [])];
  const conflict = next.conflicts?.length ? { side: previous.commit, paths: next.conflicts } : undefined;
  const trailers = [
    `${BASE_TRAILER}: ${base}`,
    ...(conflict ? [`${CONFLICT_TRAILER}: ${JSON.stringify(conflict)}`] : []),
  ];
  const commit = await commitTree(context, {
    tree: next.tree,
    parents,
    message: `checkpoint: ${next.note}\n\n${trailers.join("\n")}`,
  });
  await updateRef(context, ref, commit);
  return { commit, base };
}

export async function readCheckpoint(context: GitContext, ref: string): Promise<Checkpoint | undefined> {
  const [latestRef] = await listRefs(context, ref);
  const [trailerCommit] = latestRef
    ? await listCommitsWithTrailer(context, BASE_TRAILER, ["-1", latestRef.commit])
    : [];
  return trailerCommit && { commit: trailerCommit.commit, base: trailerCommit.value };
}

/** Every path that has been in conflict in the history of `work`, and the work as it was before the first conflict. */
export async function readConflict(
  context: GitContext,
  { commit, base }: Checkpoint,
): Promise<ConflictRecord | undefined> {
  const checkpoints =
    commit === base
      ? []
      : await listCommitsWithTrailer(context, CONFLICT_TRAILER, ["--first-parent", commit, `^${base}`]);
  const conflicts = checkpoints.map(({ value }): ConflictRecord => JSON.parse(value));
  const oldest = conflicts.at(-1);
  return oldest && { side: oldest.side, paths: conflicts.flatMap(({ paths }) => paths) };
}
