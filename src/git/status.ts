import { type GitContext, runGit, splitNulFields, toLiteralPathspec } from "./run.js";

export interface StatusEntry {
  path: string;
  kind: "modified" | "untracked" | "ignored";
}

export interface WorktreeStatus {
  /** Missing before the first commit. */
  head?: string;
  /** Null on a detached HEAD. */
  branch: string | null;
  entries: StatusEntry[];
}

/** The number of fields before the path in each kind of porcelain v2 line. */
const FIELDS_BEFORE_PATH: Record<string, [number, StatusEntry["kind"]]> = {
  "1": [8, "modified"],
  u: [10, "modified"],
  "?": [1, "untracked"],
  "!": [1, "ignored"],
};

/** With `ignoredUnder`, only those paths are scanned, and ignored files are listed too. */
export async function readStatus(context: GitContext, ignoredUnder?: readonly string[]): Promise<WorktreeStatus> {
  const scope = ignoredUnder ? ["--ignored", "--", ...ignoredUnder.map(toLiteralPathspec)] : [];
  const flags = [
    "--porcelain=v2",
    "--branch",
    "--no-ahead-behind",
    "-z",
    "-uall",
    "--no-renames",
    "--ignore-submodules=untracked",
  ];
  const lines = splitNulFields(await runGit(context, ["status", ...flags, ...scope]));
  const getHeader = (name: string): string | undefined =>
    lines.find((line) => line.startsWith(`# branch.${name} `))?.split(" ")[2];
  const entries = lines.flatMap((line) => {
    const [fieldCount, kind] = FIELDS_BEFORE_PATH[line[0] ?? ""] ?? [];
    return kind ? { path: line.split(" ").slice(fieldCount).join(" "), kind } : [];
  });
  const [head, branch] = [getHeader("oid"), getHeader("head")];
  return {
    head: head === "(initial)" ? undefined : head,
    branch: branch === "(detached)" ? null : (branch ?? null),
    entries,
  };
}

/** The untracked files that match the patterns in `.worktreeinclude`. */
export const listWorktreeIncludeFiles = async (context: GitContext): Promise<string[]> =>
  splitNulFields(await runGit(context, ["ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude"]));
