import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { editCommit, type TreeEdits } from "./edit.js";
import { listCommitsWithTrailer } from "./history.js";
import { type MergeTreeResult, mergeCommits } from "./merge.js";
import { commitTree, formatTreeRevision, isAncestor, listChanges, type TreeChange, type TreeEntry } from "./objects.js";
import { type GitContext, runGit, splitNulFields } from "./run.js";

/**
 * A snapshot commit is the user's HEAD plus their uncommitted task files. Snapshots form a separate
 * history, which the orch branch merges. Git then has the right merge base whatever the user commits or edits later.
 */
const HEAD_TRAILER = "Orch-Snapshot-Of";

export interface Snapshot {
  commit: string;
  head: string;
  /** The changes from `head` to `commit`. */
  files: TreeChange[];
}

/** The newest snapshot on `tip` that is not an ancestor of `head`. */
export async function findLatestSnapshot(
  context: GitContext,
  head: string,
  tip: string,
): Promise<Snapshot | undefined> {
  const [trailerCommit] = head === tip ? [] : await listCommitsWithTrailer(context, HEAD_TRAILER, [tip, `^${head}`]);
  return (
    trailerCommit && {
      commit: trailerCommit.commit,
      head: trailerCommit.value,
      files: await listChanges(context, trailerCommit.value, trailerCommit.commit),
    }
  );
}

/** The tree entries that `paths` in the checkout would have in a commit; null for a deleted file. */
export async function hashFiles(
  context: GitContext,
  paths: readonly string[],
): Promise<Record<string, TreeEntry | null>> {
  const entries: Record<string, TreeEntry | null> = Object.fromEntries(paths.map((path) => [path, null]));
  if (paths.length === 0) return entries;
  const tempDirectory = mkdtempSync(join(tmpdir(), "orch-index-"));
  try {
    const env = { GIT_INDEX_FILE: join(tempDirectory, "index") };
    const flags = ["-c", "core.splitIndex=false", "-c", "core.safecrlf=false"];
    await runGit(context, [...flags, "update-index", "--add", "--remove", "-z", "--stdin"], {
      env,
      input: paths.join("\0"),
    });
    for (const [path, entry] of parseIndexEntries(await runGit(context, ["ls-files", "--stage", "-z"], { env })))
      entries[path] = entry;
    return entries;
  } finally {
    rmSync(tempDirectory, { recursive: true, force: true });
  }
}

export const parseIndexEntries = (output: string): [string, TreeEntry][] =>
  splitNulFields(output).map((line) => {
    const [, mode = "", oid = "", path = ""] = line.match(/^(\d+) (\w+) \d\t(.*)$/s) ?? [];
    return [path, { mode, oid }];
  });

/** Creates a snapshot commit of `head`, the still uncommitted files of `previousSnapshot`, and `files`. */
export async function createSnapshotCommit(
  context: GitContext,
  head: string,
  previousSnapshot: Snapshot | undefined,
  files: TreeEdits,
  sign = false,
): Promise<string> {
  const committed = new Set(
    previousSnapshot ? (await listChanges(context, previousSnapshot.head, head)).map(({ path }) => path) : [],
  );
  const uncommittedEntries = (previousSnapshot?.files ?? [])
    .filter(({ path }) => !committed.has(path))
    .map(({ path, after }) => [path, after ?? null]);
  const edited = await editCommit(context, head, { ...Object.fromEntries(uncommittedEntries), ...files });
  const previous = previousSnapshot?.commit ?? head;
  const hasHeadMoved = previousSnapshot !== undefined && previousSnapshot.head !== head;
  if (!hasHeadMoved && (edited === previous || (await listChanges(context, previous, edited)).length === 0))
    return previous;
  const message = `orch: snapshot of uncommitted task files\n\n${HEAD_TRAILER}: ${head}`;
  return commitTree(context, {
    tree: formatTreeRevision(edited),
    parents: hasHeadMoved ? [head, previous] : [previous],
    message,
    sign,
  });
}

/** Merges the snapshot commit `side` into `tip`. Returns the resulting commit, or the conflicts. */
export async function mergeSnapshotCommit(
  context: GitContext,
  tip: string,
  side: string,
  sign: boolean,
): Promise<{ commit: string } | MergeTreeResult> {
  if (await isAncestor(context, side, tip)) return { commit: tip };
  if (await isAncestor(context, tip, side)) return { commit: side };
  const merged = await mergeCommits(context, tip, side);
  if (merged.conflicts.length > 0) return merged;
  const message = "orch: take in changes from the working branch";
  return { commit: await commitTree(context, { tree: merged.tree, parents: [tip, side], message, sign }) };
}
