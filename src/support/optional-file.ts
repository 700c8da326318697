import { readFileSync, statSync } from "node:fs";

/** The text of the regular file at `path`, or "" if it is missing or unreadable. Opening a named pipe would block. */
export function readOptionalFile(path: string): string {
  try {
    return statSync(path).isFile() ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}
