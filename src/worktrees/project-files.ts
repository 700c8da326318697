import { join } from "node:path";
import { readBlobs } from "../git/blobs.js";
import { type GitContext, runGit, splitNulFields } from "../git/run.js";
import { listDirectory, readText } from "../support/files.js";
import { DETECTION_FILES, type ProjectFiles, TEST_DIRECTORIES } from "./detect-commands.js";

export function readDirectoryFiles(root: string): ProjectFiles {
  const testFiles = TEST_DIRECTORIES.flatMap((name) =>
    listDirectory(join(root, name)).map((file) => `${name}/${file}`),
  );
  return {
    names: new Set([...listDirectory(root), ...testFiles]),
    readText: (name) => readText(join(root, name)) ?? "",
  };
}

/** Blobs never change, and consecutive commits share most of these files. */
const textCache = new Map<string, string>();

export async function readCommitFiles(context: GitContext, commit: string): Promise<ProjectFiles> {
  const directories = [".", ...TEST_DIRECTORIES.map((name) => `${name}/`)];
  const output = await runGit(context, ["ls-tree", "-z", "--full-tree", commit, ...directories]);
  const objectIds = new Map(
    splitNulFields(output).map((line) => {
      const [, objectId = "", path = ""] = /^\d+ \w+ (\w+)\t(.*)$/s.exec(line) ?? [];
      return [path, objectId];
    }),
  );
  const unread = DETECTION_FILES.flatMap((name) => objectIds.get(name) ?? []).filter((id) => !textCache.has(id));
  for (const [id, blob] of await readBlobs(context, unread)) textCache.set(id, blob.toString());
  return { names: new Set(objectIds.keys()), readText: (name) => textCache.get(objectIds.get(name) ?? "") ?? "" };
}
