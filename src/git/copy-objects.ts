import { type GitContext, readGitBytes, runGit } from "./run.js";

/**
 * Copies the objects that `revisions` reach from `source` to `destination`. `revisions` may exclude commits with `^`.
 * The destination hashes each object again, so a corrupt source cannot damage it.
 */
export async function copyObjects(
  source: GitContext,
  destination: GitContext,
  revisions: readonly string[],
): Promise<void> {
  const pack = await readGitBytes(source, ["pack-objects", "-q", "--revs", "--stdout", "--no-reuse-object"], {
    input: `${revisions.join("\n")}\n`,
  });
  await runGit(destination, ["unpack-objects", "-q"], { input: pack });
}
