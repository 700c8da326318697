import { dirname, join } from "node:path";
import { resolveSymlinks } from "../support/files.js";
import { containsPath } from "../support/paths.js";

/**
 * Whether the directory of `path`, relative to `root`, resolves to one inside `root`. The engine runs outside the
 * sandbox, so it must not write through a symlink that an agent made.
 */
export const isContained = (root: string, path: string): boolean =>
  containsPath(resolveSymlinks(root), resolveSymlinks(dirname(join(root, path))));
