import { type GitContext, readGitBytes } from "./run.js";

/** Reads the blobs `objectIds` in one git process. An ID that names no object is absent from the result. */
export async function readBlobs(context: GitContext, objectIds: readonly string[]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (objectIds.length === 0) return blobs;
  const output = await readGitBytes(context, ["cat-file", "--batch"], {
    input: `${[...new Set(objectIds)].join("\n")}\n`,
  });
  for (let offset = 0; offset < output.length;) {
    const headerEnd = output.indexOf("\n", offset);
    const [objectId = "", , size] = output.toString("utf8", offset, headerEnd).split(" ");
    offset = headerEnd + 1;
    if (size === undefined) continue;
    blobs.set(objectId, output.subarray(offset, offset + Number(size)));
    offset += Number(size) + 1;
  }
  return blobs;
}
