import picomatch from "picomatch";
import type { TreeChange } from "../../git/objects.js";
import { formatList } from "../../support/text.js";
import type { Task } from "../../tasks/task.js";
import { getLockfileInfo } from "../../worktrees/lockfiles.js";
import type { CheckChanges } from "./checks/index.js";
import { getDirectory } from "./checks/paths.js";

const TEST_CONFIG =
  /(?:^|\/)(?:(?:vitest|jest|playwright)\.config\.\w+|\.mocharc[.\w]*|pytest\.ini|conftest\.py|tox\.ini|\.npmrc|orch\.config\.json|taskplane-config\.json)$/;

export interface RiskInput {
  includedChanges: readonly TreeChange[];
  checkChanges: CheckChanges;
  /** The paths of the lockfiles in the tree. */
  lockfiles: readonly string[];
}

/** Describes changes that may weaken a gate. They may be valid, so they go to the reviewer, or else to the user. */
export function listRiskFlags({ includedChanges, checkChanges, lockfiles }: RiskInput): string[] {
  const { scriptPaths, removedTests, skippedPaths } = checkChanges;
  const isSecondLockfile = (path: string): boolean =>
    lockfiles.some(
      (other) =>
        other !== path &&
        getDirectory(other) === getDirectory(path) &&
        getLockfileInfo(other)?.family === getLockfileInfo(path)?.family,
    );
  return formatFlags({
    "Tests were deleted": removedTests.map(({ path }) => path).filter((path) => !skippedPaths.includes(path)),
    "Tests were skipped": skippedPaths,
    "The verify script was changed": scriptPaths.filter((path) => !TEST_CONFIG.test(path)),
    "Settings of the tests or of Orchard were changed": includedChanges
      .map(({ path }) => path)
      .filter((path) => TEST_CONFIG.test(path)),
    "A second package manager's lockfile was added": includedChanges
      .filter(({ path, before }) => !before && isSecondLockfile(path))
      .map(({ path }) => path),
  });
}

export function createScopeMatcher({ fileScope }: Task): (path: string) => boolean {
  const patterns = fileScope.map((entry) => entry.replace(/^\.\/|\/$/g, "")).filter(Boolean);
  return picomatch([...patterns, ...patterns.map((pattern) => `${pattern}/**`)], { dot: true });
}

export function listScopeFlags(task: Task, includedChanges: readonly TreeChange[]): string[] {
  const isInScope = createScopeMatcher(task);
  const outOfScopePaths =
    task.fileScope.length === 0 ? [] : includedChanges.map(({ path }) => path).filter((path) => !isInScope(path));
  return formatFlags({ "Files outside File Scope were changed": outOfScopePaths });
}

const formatFlags = (paths: Record<string, string[]>): string[] =>
  Object.entries(paths).flatMap(([flag, files]) => (files.length > 0 ? `${flag}: ${formatList(files, 20)}.` : []));
