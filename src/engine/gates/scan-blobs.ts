import { readBlobs } from "../../git/blobs.js";
import type { TreeEntry } from "../../git/objects.js";
import { type GitContext, GitError, runGit } from "../../git/run.js";

export const MAX_FILE_BYTES = 10 * 1024 * 1024;
/** Bounds the memory that one git call needs. */
const MAX_BATCH_BYTES = 64 * 1024 * 1024;

/** A blob at a path in some commit. */
export interface FileVersion extends TreeEntry {
  path: string;
}

export type BlobSizes = ReadonlyMap<string, number>;

/** The size in bytes of each of `files`, by object ID. A missing object is an error, because it cannot be scanned. */
export async function readBlobSizes(context: GitContext, files: readonly FileVersion[]): Promise<BlobSizes> {
  if (files.length === 0) return new Map();
  const input = `${[...new Set(files.map(({ oid }) => oid))].join("\n")}\n`;
  const output = await runGit(context, ["cat-file", "--batch-check=%(objectname) %(objectsize)"], { input });
  return new Map(
    output.split("\n").map((line) => {
      const [objectId = "", size] = line.split(" ");
      if (size === "missing") throw new GitError(`The object ${objectId} is missing, so it cannot be scanned.`);
      return [objectId, Number(size)];
    }),
  );
}

export const isOversized = ({ oid }: TreeEntry, sizes: BlobSizes): boolean => (sizes.get(oid) ?? 0) > MAX_FILE_BYTES;

/** Yields each of `files` with its content, except those over MAX_FILE_BYTES. */
export async function* readFileVersions<File extends FileVersion>(
  context: GitContext,
  files: readonly File[],
  sizes: BlobSizes,
): AsyncGenerator<[File, Buffer]> {
  const batches: File[][] = [];
  let batchBytes = Number.POSITIVE_INFINITY;
  for (const file of files.filter((entry) => !isOversized(entry, sizes))) {
    if (batchBytes > MAX_BATCH_BYTES) {
      batches.push([]);
      batchBytes = 0;
    }
    batches.at(-1)?.push(file);
    batchBytes += sizes.get(file.oid) ?? 0;
  }
  for (const batch of batches) {
    const blobs = await readBlobs(
      context,
      batch.map(({ oid }) => oid),
    );
    for (const file of batch) {
      const blob = blobs.get(file.oid);
      if (!blob) throw new GitError(`The object ${file.oid} of ${file.path} is missing, so it cannot be scanned.`);
      yield [file, blob];
    }
  }
}
