import { posix } from "node:path";
import { hasAssertions, isScriptWeakened } from "./assertions.js";
import { getDirectory, hasTestName, isSourceFile, isTestPath, matchesPatterns } from "./paths.js";
import { countMatches, detectLanguage, maskSource } from "./syntax.js";
import { parseTestCases, type TestCase } from "./test-cases.js";
import type { VerifyTrace } from "./trace.js";

const IGNORED_DIRECTORY =
  /(?:^|\/)(?:\.[^/]+|_(?!_tests__)[^/]*|node_modules|dist|build|vendor|testdata|fixtures?|disabled|skip(?:ped)?|ignored?|old|archived?|legacy|manual|quarantined?|broken)(?=\/)/g;

export interface RemovedTest {
  path: string;
  /** Empty for a test script that has no named cases. */
  names: string[];
}

/** The content of a changed file in the base and in the candidate. */
export interface FileVersions {
  path: string;
  before?: string;
  after?: string;
}

export interface TestComparison extends FileVersions {
  baseCases: TestCase[];
  cases: TestCase[];
  /** For each base case that still runs, its version in the candidate, which may be in another file. */
  successors: Map<TestCase, TestCase>;
  isRemoved: boolean;
}

type Discovery = Pick<VerifyTrace, "includePatterns" | "excludePatterns">;

export const mayContainTests = (path: string): boolean =>
  (isTestPath(path) && isSourceFile(path)) || path.endsWith(".rs");

export const isAsStrict = (baseCase: TestCase, testCase: TestCase): boolean =>
  testCase.skipCount <= baseCase.skipCount && (testCase.hasAssertions || !baseCase.hasAssertions);

/** Whether `path` is a Python package's `__init__.py` that gains a module-level skip, which skips all of its tests. */
export function addsPackageSkip({ path, before = "", after = "" }: FileVersions): boolean {
  const countSkips = (text: string): number =>
    countMatches(
      maskSource(text, "python").masked.replace(/^(?:async )?(?:def|class) .*(?:\n(?:[ \t)].*)?$)*/gm, ""),
      /\b(?:skip|importorskip)\s*\(|\braise [\w.]*Skip|\bmark\.(?:skip|xfail)/g,
    );
  return posix.basename(path) === "__init__.py" && countSkips(after) > countSkips(before);
}

/** Matches each base test case in `files` with its version in the candidate. */
export function compareTests(files: readonly FileVersions[], discovery: Discovery): TestComparison[] {
  const comparisons = files.map(
    (file): TestComparison => ({
      ...file,
      baseCases: parseTestCases(file.path, file.before ?? ""),
      cases: parseTestCases(file.path, file.after ?? ""),
      successors: new Map(),
      isRemoved: false,
    }),
  );
  const matchedCases = new Set<TestCase>();
  const matchCases = (getKey: (testCase: TestCase, path: string) => string): void => {
    const candidates = Map.groupBy(
      comparisons.flatMap(({ path, cases }) => cases.map((testCase) => ({ path, testCase }))),
      ({ path, testCase }) => getKey(testCase, path),
    );
    for (const source of comparisons)
      for (const baseCase of source.baseCases.filter((testCase) => !source.successors.has(testCase))) {
        // The definition that shadows a case is not an update of that case.
        const isShadowed =
          !baseCase.isShadowed &&
          source.cases.some(
            ({ name, body, isShadowed }) => isShadowed && name === baseCase.name && body === baseCase.body,
          );
        const match = candidates
          .get(getKey(baseCase, source.path))
          ?.find(
            ({ path, testCase }) =>
              !matchedCases.has(testCase) &&
              (!isShadowed || testCase.body === baseCase.body) &&
              isAsStrict(baseCase, testCase) &&
              isStillDiscovered(source.path, path, discovery),
          );
        if (!match) continue;
        matchedCases.add(match.testCase);
        source.successors.set(baseCase, match.testCase);
      }
  };
  matchCases(({ name, body }, path) => `${path}\0${name}\0${body}`);
  matchCases(({ name }, path) => `${path}\0${name}`);
  matchCases(({ body }) => body);
  // A moved case may be updated only if its file was renamed, which the base name or the other cases show.
  matchCases(({ name }, path) => `${posix.basename(path)}\0${name}`);
  for (const comparison of comparisons) {
    const { baseCases, successors, after } = comparison;
    const target =
      after === undefined && baseCases.length > 0
        ? comparisons.find(
            ({ path, before, cases }) =>
              before === undefined &&
              isStillDiscovered(comparison.path, path, discovery) &&
              cases.length >= baseCases.length &&
              baseCases.every(
                (baseCase, index) => cases[index]?.name === baseCase.name && isAsStrict(baseCase, cases[index]),
              ),
          )
        : undefined;
    for (const [index, baseCase] of baseCases.entries())
      if (target?.cases[index]) successors.set(baseCase, target.cases[index]);
    comparison.isRemoved =
      addsPackageSkip(comparison) ||
      (baseCases.length > 0 ? successors.size < baseCases.length : isScriptRemoved(comparison, files, discovery));
  }
  return comparisons;
}

function isScriptRemoved(
  { path, before, after }: FileVersions,
  files: readonly FileVersions[],
  discovery: Discovery,
): boolean {
  if (before === undefined || path.endsWith(".rs") || /(?:^|\/)conftest\.py$/.test(path)) return false;
  const getCode = (text: string): string => maskSource(text, detectLanguage(path)).code.trim();
  const isHelper = /support|helper|util|fixture|mock|setup|testdata/i.test(path) && !hasTestName(path);
  const hasChecks = hasAssertions(path, getCode(before));
  if (isHelper || getCode(before) === "" || !(hasChecks || hasTestName(path))) return false;
  if (after !== undefined) return hasChecks ? isScriptWeakened(path, before, after) : getCode(after) === "";
  const normalizeImports = (text: string): string => getCode(text).replace(/(?:\.\.?\/)+/g, "");
  return !files.some(
    (file) =>
      file.before === undefined &&
      normalizeImports(file.after ?? "") === normalizeImports(before) &&
      isStillDiscovered(path, file.path, discovery),
  );
}

/** Whether a runner that runs the test file `source` also runs `target`. */
function isStillDiscovered(source: string, target: string, { includePatterns, excludePatterns }: Discovery): boolean {
  if (source === target) return true;
  const language = detectLanguage(source);
  const isExcluded = (path: string): boolean => matchesPatterns(path, excludePatterns);
  const listIgnored = (path: string): string => String(path.match(IGNORED_DIRECTORY) ?? "");
  if (language !== detectLanguage(target) || (isExcluded(target) && !isExcluded(source))) return false;
  if (listIgnored(target) !== "" && listIgnored(target) !== listIgnored(source)) return false;
  const selectingPatterns = includePatterns.filter((pattern) => matchesPatterns(source, [pattern]));
  if (selectingPatterns.length > 0 && !matchesPatterns(target, includePatterns)) return false;
  if (selectingPatterns.some((pattern) => /\*.*\.[^/]+$/.test(pattern) && matchesPatterns(target, [pattern])))
    return true;
  if (language === "rust") return !/(?:^|\/)tests\/.+\//.test(target) || getDirectory(source) === getDirectory(target);
  const getConvention = (path: string): string | undefined =>
    posix.basename(path).match(/[._-](?:test|spec)s?(?=\.\w+$)|^test[_-]|(?:Tests?|Spec|IT)(?=\.\w+$)/)?.[0];
  if (getConvention(target) === undefined)
    return getConvention(source) === undefined && getDirectory(source) === getDirectory(target) && isTestPath(target);
  const defaultConventions = { javascript: [".test"], python: ["test_", "_test"] }[language as string] ?? [];
  return [getConvention(source), ...defaultConventions].includes(getConvention(target));
}
