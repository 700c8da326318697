import { existsSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { getRelativePath, MAX_FILE_BYTES } from "../../authoring/files.js";
import { isFrontendPath } from "../../engine/review/required-reviews.js";
import { listFiles } from "../../git/files.js";
import type { Repo } from "../../git/repo.js";
import { readStatus } from "../../git/status.js";
import { InputError } from "../../support/errors.js";

/** Lists the files for `design check`: `requestedPaths`, else the uncommitted frontend files, else all of them. */
export async function listFrontendFiles(repo: Repo, requestedPaths: readonly string[], cwd: string): Promise<string[]> {
  const paths = requestedPaths.map((path) => getRelativePath(repo.root, resolve(cwd, path)));
  const invalidPath = paths.find((path) => path.split("/")[0] === ".." || !existsSync(join(repo.root, path)));
  if (invalidPath) throw new InputError(`There is no ${invalidPath} in this repository.`);
  // Files over MAX_FILE_BYTES are assumed to be build output.
  const isReadable = (path: string): boolean => {
    const stat = statSync(join(repo.root, path), { throwIfNoEntry: false });
    return stat?.isFile() === true && stat.size <= MAX_FILE_BYTES;
  };
  const filterFiles = (files: string[]): string[] =>
    files.filter((path) => (paths.includes(path) || isFrontendPath(path)) && isReadable(path));
  const changed = paths.length > 0 ? [] : filterFiles((await readStatus(repo)).entries.map(({ path }) => path));
  return changed.length > 0 ? changed : filterFiles(await listFiles(repo, paths));
}
