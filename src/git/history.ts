import { type GitContext, runGit, splitNulFields, toLiteralPathspec } from "./run.js";

export const TASK_TRAILER = "Orch-Task";

export interface TrailerCommit {
  commit: string;
  subject: string;
  /** The trailer's value. */
  value: string;
}

/** The commits of `range` that have `trailer`, newest first. A non-empty `paths` selects those that modify one of them. */
export async function listCommitsWithTrailer(
  context: GitContext,
  trailer: string,
  range: string[],
  paths: string[] = [],
): Promise<TrailerCommit[]> {
  const format = `--format=%H%n%s%n%(trailers:key=${trailer},valueonly)`;
  const args = [
    "log",
    "-z",
    "--topo-order",
    "--no-show-signature",
    format,
    ...range,
    "--",
    ...paths.map(toLiteralPathspec),
  ];
  return splitNulFields(await runGit(context, args)).flatMap((record) => {
    const [commit = "", subject = "", value] = record.split("\n");
    return value ? { commit, subject, value } : [];
  });
}

/** The tasks that have landed on `tip` since `base`: their commits by ID. */
export const getLandedTaskCommits = async (
  context: GitContext,
  base: string,
  tip: string,
): Promise<Map<string, string>> =>
  new Map(
    (await listCommitsWithTrailer(context, TASK_TRAILER, [tip, `^${base}`])).map(({ value, commit }) => [
      value,
      commit,
    ]),
  );

export const listCommitSubjects = async (
  context: GitContext,
  from: string,
  to: string,
  paths: string[],
): Promise<string[]> =>
  splitNulFields(
    await runGit(context, [
      "log",
      "-z",
      "-20",
      "--no-show-signature",
      "--format=%s",
      `${from}..${to}`,
      "--",
      ...paths.map(toLiteralPathspec),
    ]),
  );

/** Every task commit in the history of `commit`. */
export const listAllTaskCommits = async (context: GitContext, commit: string): Promise<Set<string>> =>
  new Set(
    (await listCommitsWithTrailer(context, TASK_TRAILER, [`--grep=^${TASK_TRAILER}: `, commit])).map(
      (trailerCommit) => trailerCommit.commit,
    ),
  );
