import { rmSync } from "node:fs";
import { join, posix } from "node:path";
import { listPathPrefixes } from "../support/paths.js";
import { listChanges, type TreeChange, type TreeEntry } from "./objects.js";
import { type GitContext, runGit, tryRunGit } from "./run.js";
import { hashFiles, parseIndexEntries } from "./snapshot.js";

type Entries = [string, TreeEntry | null | undefined][];

/**
 * Moves the checkout from `head` to its descendant `target`, or leaves it unchanged and returns the reason.
 *
 * Git refuses to overwrite the uncommitted files in `snapshot`. It skips a path whose index entry
 * already matches the target, so those entries are staged first, and the files are replaced once git has succeeded.
 */
export async function fastForward(
  context: GitContext,
  head: string,
  target: string,
  snapshot: TreeChange[],
): Promise<string | undefined> {
  const snapshotEntries = new Map(snapshot.map(({ path, after }) => [path, after]));
  const changes = await listChanges(context, head, target);
  const incoming = changes.filter(({ path }) => snapshotEntries.has(path));
  const onDisk = await hashFiles(
    context,
    incoming.map(({ path }) => path),
  );
  const index = new Map(
    incoming.length > 0 ? parseIndexEntries(await runGit(context, ["ls-files", "--stage", "-z"])) : [],
  );
  const isKnown = ({ path, before, after }: TreeChange, entry?: TreeEntry | null): boolean =>
    [snapshotEntries.get(path), before, after].some((known) => known?.oid === entry?.oid);
  const isUnchanged = ({ path, after }: TreeChange): boolean => after?.oid === snapshotEntries.get(path)?.oid;
  // A directory that the user has deleted stays deleted, unless the batch changed a file in it.
  const changedDirectories = new Set(
    changes.filter((change) => !isUnchanged(change)).map(({ path }) => posix.dirname(path)),
  );
  const isDeletedByUser = ({ path, after }: TreeChange): boolean =>
    after !== undefined &&
    !onDisk[path] &&
    !listPathPrefixes(path)
      .slice(1, -1)
      .some((directory) => changedDirectories.has(directory));
  const edited = new Set(
    incoming.filter(
      (change) => !isKnown(change, onDisk[change.path]) || (isUnchanged(change) && isDeletedByUser(change)),
    ),
  );
  const conflicts = incoming.filter(
    (change) => !isKnown(change, index.get(change.path)) || (edited.has(change) && !isUnchanged(change)),
  );
  if (conflicts.length > 0) {
    return `You and the batch have both changed these files since it started:\n${conflicts.map(({ path }) => `  ${path}`).join("\n")}`;
  }

  await stageEntries(
    context,
    head,
    incoming.map(({ path, after }) => [path, after]),
  );
  const merge = await tryRunGit(context, [
    "merge",
    "-q",
    "--ff-only",
    "--no-autostash",
    "--no-overwrite-ignore",
    "--no-verify-signatures",
    target,
  ]);
  if (merge.exitCode !== 0) {
    await stageEntries(
      context,
      head,
      incoming.map(({ path }) => [path, index.get(path)]),
    );
    return merge.stderr.trim();
  }
  const replaced = incoming.filter((change) => !edited.has(change));
  const written = replaced.filter(({ after }) => after).map(({ path }) => path);
  if (written.length > 0)
    await runGit(context, ["checkout-index", "--force", "-u", "-z", "--stdin"], { input: written.join("\0") });
  for (const { path, after } of replaced) if (!after) rmSync(join(context.root, path), { force: true });
  return undefined;
}

async function stageEntries(context: GitContext, anyOid: string, entries: Entries): Promise<void> {
  if (entries.length === 0) return;
  const lines = entries.map(
    ([path, entry]) => `${entry?.mode ?? 0} ${entry?.oid ?? "0".repeat(anyOid.length)}\t${path}\0`,
  );
  await runGit(context, ["update-index", "-z", "--index-info"], { input: lines.join("") });
}
