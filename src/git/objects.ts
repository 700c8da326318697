import { type GitContext, runGit, splitNulFields, toLiteralPathspec, tryRunGit } from "./run.js";

/** A file in a tree. */
export interface TreeEntry {
  mode: string;
  oid: string;
}

/** `before` is missing for an added file, and `after` for a deleted one. */
export interface TreeChange {
  path: string;
  before?: TreeEntry;
  after?: TreeEntry;
}

/** A signing program that asks for a passphrase would otherwise block indefinitely. */
const SIGNING_TIMEOUT_MS = 60_000;

export async function resolveCommit(context: GitContext, name: string): Promise<string | undefined> {
  const { exitCode, stdout } = await tryRunGit(context, [
    "rev-parse",
    "-q",
    "--verify",
    "--end-of-options",
    `${name}^{commit}`,
  ]);
  return exitCode === 0 ? stdout.trim() : undefined;
}

export const isAncestor = async (context: GitContext, ancestor: string, commit: string): Promise<boolean> =>
  ancestor === commit || (await tryRunGit(context, ["merge-base", "--is-ancestor", ancestor, commit])).exitCode === 0;

/** Undefined for unrelated histories. */
export const findMergeBase = async (context: GitContext, first: string, second: string): Promise<string | undefined> =>
  (await tryRunGit(context, ["merge-base", first, second])).stdout.trim() || undefined;

export async function readFileAt(context: GitContext, commit: string, path: string): Promise<string | undefined> {
  const { exitCode, stdout } = await tryRunGit(context, ["cat-file", "blob", `${commit}:${path}`]);
  return exitCode === 0 ? stdout : undefined;
}

export const getBlobSize = async (context: GitContext, oid: string): Promise<number> =>
  Number(await runGit(context, ["cat-file", "-s", oid]));

export const formatTreeRevision = (commit: string): string => `${commit}^{tree}`;

export function commitTree(
  context: GitContext,
  commit: { tree: string; parents: string[]; message: string; sign?: boolean },
): Promise<string> {
  const parents = [...new Set(commit.parents)].flatMap((parent) => ["-p", parent]);
  const options = {
    input: `${commit.message.replaceAll("\0", "")}\n`,
    timeout: commit.sign ? SIGNING_TIMEOUT_MS : undefined,
  };
  return runGit(context, ["commit-tree", ...(commit.sign ? ["-S"] : []), ...parents, commit.tree], options);
}

export async function listChanges(context: GitContext, from: string, to: string): Promise<TreeChange[]> {
  const parts = splitNulFields(
    await runGit(context, ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to]),
  );
  const createEntry = (mode = "", oid = ""): TreeEntry | undefined => (Number(mode) === 0 ? undefined : { mode, oid });
  return Array.from({ length: parts.length / 2 }, (_, i) => {
    const [oldMode, newMode, oldOid, newOid] = (parts[2 * i] ?? "").slice(1).split(" ");
    return { path: parts[2 * i + 1] ?? "", before: createEntry(oldMode, oldOid), after: createEntry(newMode, newOid) };
  });
}

/** A unified diff that is independent of the user's diff configuration. */
export function getPatch(
  context: GitContext,
  from: string,
  to: string,
  options: { context?: number; without?: readonly string[] } = {},
): Promise<string> {
  const paths = ["--", ...(options.without ?? []).map((path) => `:(exclude,literal)${path}`)];
  return runGit(context, [
    "-c",
    "core.quotePath=false",
    "diff-tree",
    "-r",
    "-M",
    `-U${options.context ?? 3}`,
    from,
    to,
    ...paths,
  ]);
}

/** The entries of `paths` in `commit`; null for a missing path. */
export async function getTreeEntries(
  context: GitContext,
  commit: string,
  paths: string[],
): Promise<Record<string, TreeEntry | null>> {
  const entries: Record<string, TreeEntry | null> = Object.fromEntries(paths.map((path) => [path, null]));
  if (paths.length === 0) return entries;
  for (const line of splitNulFields(
    await runGit(context, ["ls-tree", "-z", commit, "--", ...paths.map(toLiteralPathspec)]),
  )) {
    const [, mode = "", oid = "", path = ""] = line.match(/^(\d+) \w+ (\w+)\t(.*)$/s) ?? [];
    if (path in entries) entries[path] = { mode, oid };
  }
  return entries;
}
