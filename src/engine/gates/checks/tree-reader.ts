import { type GitContext, readGitBytes } from "../../../git/run.js";

/** Synchronous access to one commit. Paths are relative to the repository root, which is "". */
export interface TreeReader {
  readFile(path: string): string | undefined;
  listDirectory(path: string): string[] | undefined;
}

type TreeObject = string | string[] | undefined;

/**
 * Evaluates the pure function `analyze` on `commit`. A path that is not loaded yet reads as missing, and `analyze` is
 * repeated until it requests no new path. Each repetition costs one git process.
 */
export async function analyzeTree<Result>(
  context: GitContext,
  commit: string,
  analyze: (reader: TreeReader) => Result,
): Promise<Result> {
  const objects = new Map<string, TreeObject>();
  for (;;) {
    const pendingPaths = new Set<string>();
    const getObject = (path: string): TreeObject => {
      if (!objects.has(path) && !/^\.{0,2}\/|^\.\.?$|[\n\r\0]/.test(path)) pendingPaths.add(path);
      return objects.get(path);
    };
    const result = analyze({
      readFile: (path) => [getObject(path)].find((object) => typeof object === "string"),
      listDirectory: (path) => [getObject(path)].find((object) => Array.isArray(object)),
    });
    if (pendingPaths.size === 0) return result;
    const input = [...pendingPaths].map((path) => `${commit}:${path}\n`).join("");
    const output = await readGitBytes(context, ["cat-file", "--batch"], { input });
    let offset = 0;
    for (const path of pendingPaths) {
      const headerEnd = output.indexOf("\n", offset);
      const [, objectId = "", type, size] =
        output.toString("utf8", offset, headerEnd).match(/^(\w+) (\w+) (\d+)$/) ?? [];
      const content = output.subarray(headerEnd + 1, headerEnd + 1 + Number(size ?? 0));
      offset = headerEnd + 1 + (size ? content.length + 1 : 0);
      objects.set(path, type === "tree" ? parseTree(content, objectId.length / 2) : size && content.toString());
    }
  }
}

/** The entry names of a raw tree object, in which each entry is `<mode> <name>\0<object ID>`. */
function parseTree(content: Buffer, objectIdBytes: number): string[] {
  const names: string[] = [];
  for (let offset = 0; offset < content.length;) {
    const nameEnd = content.indexOf(0, offset);
    names.push(content.toString("utf8", content.indexOf(" ", offset) + 1, nameEnd));
    offset = nameEnd + 1 + objectIdBytes;
  }
  return names;
}
