import { existsSync, mkdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, resolve } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { getErrorMessage } from "../support/errors.js";

/** File changes that can be rolled back. Paths are relative to the checkout's root. */
export interface FileTransaction {
  write(file: string, text: string): void;
  /** Throws if `to` exists. */
  move(from: string, to: string): void;
  /** Registers `path` for rollback, before other code writes or creates it. */
  trackPath(path: string): void;
}

/** Runs `applyChanges`, and rolls back all of its changes if it throws. */
export function runFileTransaction<T>(root: string, applyChanges: (changes: FileTransaction) => T): T {
  const undo: (() => void)[] = [];
  const trackPath = (name: string): void => {
    const path = resolve(root, name);
    const createdDirectory = mkdirSync(dirname(path), { recursive: true });
    const before = existsSync(path) ? readFileSync(path) : undefined;
    undo.push(() =>
      before ? writeFileAtomic.sync(path, before) : rmSync(createdDirectory ?? path, { recursive: true, force: true }),
    );
  };
  const write = (file: string, text: string): void => {
    try {
      trackPath(file);
      writeFileAtomic.sync(resolve(root, file), text);
    } catch (error) {
      throw new Error(`${file} cannot be written: ${getErrorMessage(error)}`, { cause: error });
    }
  };
  const move = (from: string, to: string): void => {
    if (existsSync(resolve(root, to))) throw new Error(`${from} cannot be moved, because ${to} exists.`);
    trackPath(to);
    renameSync(resolve(root, from), resolve(root, to));
    undo.push(() => renameSync(resolve(root, to), resolve(root, from)));
  };
  try {
    return applyChanges({ write, move, trackPath });
  } catch (error) {
    for (const step of undo.reverse()) step();
    throw error;
  }
}

export const writeFile = (root: string, file: string, text: string): void =>
  runFileTransaction(root, (changes) => changes.write(file, text));
