import { posix } from "node:path";

/** The fields encoded in a document's path. */
export interface DocumentLocation {
  file: string;
  id: string;
  slug: string;
}

export function parseDocumentPath(file: string): DocumentLocation | undefined {
  const [, id, slug = ""] = /^task-(\d+(?:\.\d+)*[a-z]?)(?:[-_ ](.*))?\.md$/i.exec(posix.basename(file)) ?? [];
  return id ? { file, id, slug } : undefined;
}
