import { readBlobs } from "../../../git/blobs.js";
import type { TreeEdits } from "../../../git/edit.js";
import type { TreeChange } from "../../../git/objects.js";
import type { GitContext } from "../../../git/run.js";
import { hasAssertions, isScriptWeakened } from "./assertions.js";
import { isManifest, restoreManifestKeys } from "./manifests.js";
import { getDirectory, hasTestName, isTestPath, matchesPatterns } from "./paths.js";
import { deleteCases, listRestoredVersions, omitAddedCases } from "./restore-tests.js";
import { parseTestCases } from "./test-cases.js";
import { findUnimportedTests, type RemovedImport } from "./test-imports.js";
import {
  addsPackageSkip,
  compareTests,
  type FileVersions,
  mayContainTests,
  type RemovedTest,
  type TestComparison,
} from "./test-removals.js";
import { traceVerify, type VerifyTrace } from "./trace.js";
import { analyzeTree, type TreeReader } from "./tree-reader.js";

/** How a task changed the checks. It is plain JSON data. */
export interface CheckChanges {
  /** Changed, added or deleted files that decide what verify runs. */
  scriptPaths: string[];
  removedTests: RemovedTest[];
  /** The paths in `removedTests` whose cases are all still defined, but skipped. */
  skippedPaths: string[];
  /** What the gates need. Absent if the base has no verify command. */
  restoration?: {
    base: string;
    /** Restores `scriptPaths`. */
    scriptEdits: TreeEdits;
    /** Restores every test file, helper and fixture, and deletes the added ones. */
    baseTestEdits: TreeEdits;
    /** Deletes the added test files and cases, and keeps the updated ones. */
    addedTestEdits: TreeEdits;
    /** Deleted helpers and fixtures, which restored tests may need. */
    deletedHelperPaths: string[];
    /** By path in `removedTests`, the alternative contents in which the removed tests run again. */
    testVersions: Record<string, TreeEdits[string][]>;
    /** By path in `removedTests`, the imports without which that file does not run. */
    removedImports?: Record<string, RemovedImport[]>;
  };
}

/** Finds what `changes`, the diff from `base` to `commit`, does to the checks that the base's `verify` command runs. */
export async function findCheckChanges(
  context: GitContext,
  { base, changes, verify }: { base: string; commit: string; changes: readonly TreeChange[]; verify: string | null },
): Promise<CheckChanges> {
  const fileChanges = changes.filter(({ before, after }) => before?.mode !== "160000" && after?.mode !== "160000");
  const [{ trace, newPackages }, files] = await Promise.all([
    analyzeTree(context, base, (reader) => {
      const trace = traceVerify(reader, (changes.length > 0 && verify) || "");
      return { trace, newPackages: trace.tools.size > 0 ? listNewPackages(reader, fileChanges) : [] };
    }),
    readVersions(
      context,
      fileChanges.filter(({ path }) => mayContainTests(path)),
    ),
  ]);
  const manifests =
    trace.tools.size + trace.packageKeys.size > 0
      ? await readVersions(
          context,
          fileChanges.filter(({ path }) => isManifest(path)),
        )
      : [];
  const scriptEdits: TreeEdits = {};
  for (const { path, before } of fileChanges) {
    const isNewConfig = matchesPatterns(path, newPackages) && !path.endsWith("conftest.py");
    if (!isNewConfig && isCheckFile(path, trace, files)) scriptEdits[path] = before ?? null;
  }
  for (const manifest of manifests) {
    const restored = matchesPatterns(manifest.path, newPackages) ? undefined : restoreManifest(manifest, trace);
    if (restored !== undefined) scriptEdits[manifest.path] = restored;
  }
  const { unimportedTests, newSkippedPackages } = await analyzeTree(context, base, (reader) => ({
    unimportedTests: findUnimportedTests(reader, files),
    newSkippedPackages: files.filter((file) => addsPackageSkip(file) && !reader.listDirectory(getDirectory(file.path))),
  }));
  const comparisons = compareTests(
    [
      ...files.filter((file) => !unimportedTests.has(file.path) && !newSkippedPackages.includes(file)),
      // A test file that is no longer imported is compared as a deleted one.
      ...Array.from(unimportedTests, ([path, { before }]) => ({ path, before })),
    ].filter(({ path }) => !Object.hasOwn(scriptEdits, path)),
    trace,
  );
  const removals = comparisons.filter(({ isRemoved }) => isRemoved);
  const testChanges = fileChanges.filter(({ path }) => isTestPath(path));
  return {
    scriptPaths: Object.keys(scriptEdits).sort(),
    removedTests: removals.map((removal) => ({ path: removal.path, names: listRemovedNames(removal) })),
    skippedPaths: removals.filter(isOnlySkipped).map(({ path }) => path),
    restoration: verify
      ? {
          base,
          scriptEdits,
          baseTestEdits: Object.fromEntries(testChanges.map(({ path, before }) => [path, before ?? null])),
          addedTestEdits: createAddedTestEdits(comparisons),
          deletedHelperPaths: testChanges
            .filter(({ path, after }) => !after && !hasTestName(path))
            .filter(
              ({ path }) =>
                !comparisons.some((file) => file.path === path && (file.isRemoved || file.baseCases.length > 0)),
            )
            .map(({ path }) => path),
          removedImports: Object.fromEntries(
            Array.from(unimportedTests, ([path, { removedImports }]) => [path, removedImports]),
          ),
          testVersions: Object.fromEntries(
            removals.map((removal) => {
              // The base's tree entry keeps the executable bit, which new text does not.
              const change = fileChanges.find(({ path }) => path === removal.path);
              if (unimportedTests.has(removal.path) && change?.after) return [removal.path, [change.after]];
              const entry = change?.before;
              const isExecutable = entry?.mode === "100755";
              return [
                removal.path,
                listRestoredVersions(removal).map((text) =>
                  entry && (isExecutable || text === removal.before) ? entry : text,
                ),
              ];
            }),
          ),
        }
      : undefined,
  };
}

async function readVersions(context: GitContext, changes: readonly TreeChange[]): Promise<FileVersions[]> {
  const blobs = await readBlobs(
    context,
    changes.flatMap(({ before, after }) => [before?.oid ?? [], after?.oid ?? []].flat()),
  );
  return changes.map(({ path, before, after }) => ({
    path,
    before: before && blobs.get(before.oid)?.toString(),
    after: after && blobs.get(after.oid)?.toString(),
  }));
}

/** The directories that `changes` create with a manifest in them. Their configuration has no base version. */
const listNewPackages = (reader: TreeReader, changes: readonly TreeChange[]): string[] =>
  changes
    .filter(({ path, before }) => !before && isManifest(path))
    .map(({ path }) => getDirectory(path))
    .filter((directory) => reader.listDirectory(directory) === undefined);

/** Whether the base's version of the whole file `path` must pass on the new code. */
function isCheckFile(path: string, trace: VerifyTrace, testFiles: readonly FileVersions[]): boolean {
  if (trace.configs.has(path) || [...trace.tools].some(({ config }) => config?.test(path))) return true;
  if (
    matchesPatterns(
      path,
      [...trace.configs].filter((pattern) => pattern.includes("*")),
    )
  )
    return true;
  if (!trace.scripts.has(path)) return false;
  const { before, after = "" } = testFiles.find((file) => file.path === path && isTestPath(path)) ?? {};
  if (before === undefined) return true;
  // Named cases are compared one by one. Shell functions are not, because they run only if the script calls them.
  if (/\.(?:ba)?sh$/.test(path) || parseTestCases(path, before).length === 0)
    return isScriptWeakened(path, before, after);
  if (before.includes("__main__") && !after.includes("__main__")) return true;
  if (/node:test|unittest|pytest|minitest/.test(before)) return false;
  // Without a test framework, the code around the cases is the runner.
  const [baseRunner = "", runner = ""] = [before, after].map((text) =>
    deleteCases(path, text, parseTestCases(path, text)),
  );
  if (path.endsWith(".py"))
    return parseTestCases(path, before).some(
      ({ name }) => baseRunner.includes(name) && after.includes(name) && !runner.includes(name),
    );
  return hasAssertions(path, baseRunner) && isScriptWeakened(path, baseRunner, runner);
}

function restoreManifest({ path, before = "", after }: FileVersions, trace: VerifyTrace): string | undefined {
  const packageKeys = trace.packageKeys.get(getDirectory(path));
  const isCheckKey = (key: string): boolean =>
    packageKeys?.has(key) || [...trace.tools].some(({ keys }) => keys?.test(key));
  const restored = restoreManifestKeys(path, before, after ?? "", isCheckKey);
  return restored !== undefined && after === undefined ? before : restored;
}

const listRemovedNames = ({ baseCases, successors }: TestComparison): string[] =>
  baseCases.filter((baseCase) => !successors.has(baseCase)).map(({ name }) => name);

const isOnlySkipped = ({ baseCases, cases, successors }: TestComparison): boolean =>
  baseCases.length > 0 &&
  baseCases.every(
    (baseCase) =>
      successors.has(baseCase) ||
      cases.some(({ name, skipCount }) => name === baseCase.name && skipCount > baseCase.skipCount),
  );

function createAddedTestEdits(comparisons: readonly TestComparison[]): TreeEdits {
  const successors = new Set(comparisons.flatMap(({ successors }) => [...successors.values()]));
  const edits: TreeEdits = {};
  for (const comparison of comparisons) {
    const { path, before, after, cases } = comparison;
    if (after === undefined || !isTestPath(path)) continue;
    if (before === undefined) {
      if (cases.length > 0 && !cases.some((testCase) => successors.has(testCase))) edits[path] = null;
    } else if (omitAddedCases(comparison, successors) !== after) edits[path] = omitAddedCases(comparison, successors);
  }
  return edits;
}
