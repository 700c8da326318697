import { existsSync, watch } from "node:fs";
import { dirname } from "node:path";

/**
 * Calls `onChange` with the name of each changed entry of `directory`, until `signal` aborts. If `directory` is
 * created or recreated later, `onChange` is called without a name.
 */
export function watchDirectory(directory: string, signal: AbortSignal, onChange: (name?: string) => void): void {
  if (signal.aborted) return;
  const watched = findExistingAncestor(directory);
  const restartWatcher = (): void => {
    watcher.close();
    watchDirectory(directory, signal, onChange);
    onChange();
  };
  const watcher = watch(watched, { signal }, (_kind, name) => {
    if (findExistingAncestor(directory) !== watched) restartWatcher();
    else if (watched === directory) onChange(name ?? undefined);
  }).on("error", restartWatcher);
  if (findExistingAncestor(directory) !== watched) restartWatcher();
}

const findExistingAncestor = (path: string): string => (existsSync(path) ? path : findExistingAncestor(dirname(path)));
