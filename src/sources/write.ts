import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";

/** Runs `change` while holding a lock on `path`, so that concurrent commands do not overwrite each other's tasks. */
export async function withFileLock<T>(root: string, path: string, change: () => Promise<T>): Promise<T> {
  const { default: lockfile } = await import("proper-lockfile");
  mkdirSync(dirname(join(root, path)), { recursive: true });
  // The total retry time exceeds `stale`, so the lock of a killed process expires first.
  const retries = { retries: 150, minTimeout: 20, maxTimeout: 300 };
  const release = await lockfile.lock(join(root, path), { realpath: false, stale: 30_000, retries });
  try {
    return await change();
  } finally {
    await release();
  }
}

/** Replaces `file` atomically. */
export async function writeSourceFile(root: string, file: string, text: string): Promise<void> {
  const { default: writeAtomically } = await import("write-file-atomic");
  await writeAtomically(join(root, file), text);
}
