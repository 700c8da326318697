import { editCommit, type TreeEdits } from "../../../git/edit.js";
import type { GitContext } from "../../../git/run.js";
import type { CheckChanges } from "./find-changes.js";
import { restoreImport } from "./test-imports.js";

const NO_TESTS = /\bno tests ran\b|\bNo test(?: file)?s found\b/;

export interface CheckFailure {
  gate: "verify-script" | "test-removal";
  paths: string[];
  output: string;
}

interface VerifyResult {
  passed: boolean;
  output: string;
}

/** Checks that `commit`, which passed its own verify, also passes with the base's check files and removed tests. */
export async function runCheckGates(
  context: GitContext,
  request: {
    commit: string;
    checkChanges: CheckChanges;
    approvedPaths: readonly string[];
    isCommandChanged: boolean;
    waivedGates: readonly string[];
  },
  runBaseVerify: (commit: string, label: string) => Promise<VerifyResult>,
): Promise<CheckFailure | undefined> {
  const { commit, checkChanges, approvedPaths, isCommandChanged, waivedGates } = request;
  const { scriptPaths, removedTests, restoration } = checkChanges;
  if (!restoration) return undefined;
  const { base, scriptEdits, baseTestEdits, addedTestEdits, testVersions } = restoration;
  const removedPaths = removedTests.map(({ path }) => path);
  const unapprovedPaths = waivedGates.includes("test-removal")
    ? []
    : removedPaths.filter((path) => !approvedPaths.includes(path));
  const results = new Map<string, VerifyResult>();
  /** Verifies each distinct alternative until one passes. If none does, returns the output of each. */
  const verifyAlternatives = async (
    alternatives: TreeEdits[],
    label: string,
  ): Promise<{ edits?: TreeEdits; outputs: string[] }> => {
    const outputs: string[] = [];
    for (const edits of alternatives) {
      const key = JSON.stringify(Object.entries(edits).sort(([a], [b]) => (a < b ? -1 : 1)));
      const result = results.get(key) ?? (await runBaseVerify(await editCommit(context, commit, edits), label));
      results.set(key, result);
      if (result.passed) return { edits, outputs };
      outputs.push(result.output);
    }
    return { outputs };
  };

  let checkEdits: TreeEdits = {};
  if (!waivedGates.includes("verify-script") && (scriptPaths.length > 0 || isCommandChanged)) {
    const label = "the base's checks";
    const baseTests = filterEdits(
      baseTestEdits,
      (path) => !removedPaths.includes(path) || unapprovedPaths.includes(path),
    );
    // New tests may need the new configuration, so the base's checks may pass without them instead.
    const alternatives = [{}, baseTests, addedTestEdits].map((edits) => ({ ...edits, ...scriptEdits }));
    const { edits, outputs } = await verifyAlternatives(alternatives, label);
    // Some runners fail if they find no test. That is no weakening if they find none in `base` either.
    const hasNoBaseTests =
      !edits && NO_TESTS.test(outputs[1] ?? "") && NO_TESTS.test((await runBaseVerify(base, label)).output);
    if (!edits && !hasNoBaseTests) return { gate: "verify-script", paths: scriptPaths, output: outputs[0] ?? "" };
    checkEdits = edits ?? {};
  }

  // The base's check files stay in place, because the new ones could exclude the restored tests.
  const paths = unapprovedPaths.filter(
    (path) => !Object.hasOwn(checkEdits, path) || checkEdits[path] !== baseTestEdits[path],
  );
  if (paths.length === 0) return undefined;
  const deletedHelpers = filterEdits(baseTestEdits, (path) => restoration.deletedHelperPaths.includes(path));
  const alternatives = [0, -1].map((index) => ({
    ...deletedHelpers,
    ...checkEdits,
    ...Object.fromEntries(paths.map((path) => [path, testVersions[path]?.at(index) ?? null])),
  }));
  for (const removedImport of paths.flatMap((path) => restoration.removedImports?.[path] ?? []))
    for (const edits of alternatives) {
      // A tree entry is a restored version, which has the import already.
      const text = edits[removedImport.path] ?? removedImport.text;
      if (typeof text === "string") edits[removedImport.path] = restoreImport({ ...removedImport, text });
    }
  const { edits, outputs } = await verifyAlternatives(alternatives, "the removed tests");
  return edits ? undefined : { gate: "test-removal", paths, output: outputs[0] ?? "" };
}

const filterEdits = (edits: TreeEdits, isKept: (path: string) => boolean): TreeEdits =>
  Object.fromEntries(Object.entries(edits).filter(([path]) => isKept(path)));
