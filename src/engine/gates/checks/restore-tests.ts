import { isTestPath } from "./paths.js";
import { findBracketEnd, maskSource } from "./syntax.js";
import { parseTestCases, type TestCase } from "./test-cases.js";
import { isAsStrict, type TestComparison } from "./test-removals.js";

interface Replacement {
  start: number;
  end: number;
  text: string;
}

/** Applies `replacements` to `source`. A replacement that is nested in an earlier one is ignored. */
function applyReplacements(source: string, replacements: readonly Replacement[]): string {
  let [result, offset] = ["", 0];
  for (const { start, end, text } of replacements.toSorted((a, b) => a.start - b.start)) {
    if (start < offset) continue;
    result += source.slice(offset, start) + text;
    offset = end;
  }
  return result + source.slice(offset);
}

export const deleteCases = (path: string, source: string, cases: readonly TestCase[]): string =>
  applyReplacements(
    source,
    cases.map(({ start, end }) => ({ start, end, text: path.endsWith(".py") ? "pass" : "" })),
  );

/** The candidate's file without the cases that the task added. `keptCases` are those that the base has too. */
export function omitAddedCases(
  { path, after = "", cases, baseCases }: TestComparison,
  keptCases: ReadonlySet<TestCase>,
): string {
  return deleteCases(
    path,
    after,
    cases.filter((testCase) => !keptCases.has(testCase) && !baseCases.some(({ name }) => name === testCase.name)),
  );
}

/**
 * One or two versions of a test file in which its removed cases run again: the base's file without the cases that were
 * updated or moved, and the candidate's file with the removed cases inserted. Either one's imports may be the valid ones.
 */
export function listRestoredVersions(comparison: TestComparison): string[] {
  const { path, before = "", after, baseCases, cases, successors } = comparison;
  const removedCases = baseCases.filter((baseCase) => !successors.has(baseCase));
  const supersededCases = [...successors]
    .filter(([baseCase, successor]) => baseCase.body !== successor.body || !cases.includes(successor))
    .map(([baseCase]) => baseCase)
    .filter(({ start, end }) => !removedCases.some((removed) => start <= removed.start && removed.end <= end));
  const baseVersion = deleteCases(path, before, supersededCases);
  if (after === undefined || removedCases.length === 0) return [baseVersion];
  const mergedVersion = insertCases(comparison, removedCases);
  if (path.endsWith(".rs") && !isTestPath(path)) {
    // The product code in this file must remain the candidate's.
    const inlineVersion = `${applyReplacements(after, listRustTests(path, after))}\n${listRustTests(path, baseVersion)
      .map(({ start, end }) => baseVersion.slice(start, end))
      .join("\n")}\n`;
    return mergedVersion ? [mergedVersion, inlineVersion] : [inlineVersion];
  }
  const sortLines = (text: string): string =>
    String(
      text
        .split(/[\n;]/)
        .map((line) => line.trim())
        .filter(Boolean)
        .sort(),
    );
  return mergedVersion && sortLines(mergedVersion) !== sortLines(baseVersion)
    ? [baseVersion, mergedVersion]
    : [baseVersion];
}

/** The candidate's file with `removedCases` inserted, or undefined if they would not run in it. */
function insertCases(
  { path, before = "", after = "", cases, successors }: TestComparison,
  removedCases: TestCase[],
): string | undefined {
  const keptCases = new Set(successors.values());
  const getIndent = (text: string, offset: number): string =>
    text.slice(text.lastIndexOf("\n", offset) + 1, offset).replace(/\S.*/, "");
  const replacements = removedCases.flatMap((removed): Replacement[] => {
    const text = before.slice(removed.start, removed.end);
    const disabled = cases.find((testCase) => testCase.name === removed.name && !keptCases.has(testCase));
    if (disabled) return [{ ...disabled, text }];
    const indent = getIndent(before, removed.start);
    const sibling = cases.findLast(({ start }) => getIndent(after, start) === indent);
    return sibling ? [{ start: sibling.end, end: sibling.end, text: `\n${indent}${text}` }] : [];
  });
  const merged = applyReplacements(after, replacements);
  const mergedCases = parseTestCases(path, merged);
  const isRestored = (removed: TestCase): boolean =>
    mergedCases.some((testCase) => testCase.body === removed.body && isAsStrict(removed, testCase));
  return removedCases.every(isRestored) ? merged : undefined;
}

/** Deletions of the test modules in a Rust source file, and of the test functions outside them. */
function listRustTests(path: string, source: string): Replacement[] {
  const { masked } = maskSource(source, "rust");
  const modules = [
    ...masked.matchAll(/(?:#\[[^\]]*\]\s*)*#\[cfg\([^\]]*\]\s*(?:#\[[^\]]*\]\s*)*(?:pub )?mod \w+\s*(?=\{)/g),
  ]
    .filter(([header]) => header.includes("test"))
    .map(({ 0: header, index }) => ({ start: index, end: findBracketEnd(masked, index + header.length) }));
  const functions = parseTestCases(path, source).filter(
    ({ start }) => !modules.some((module) => module.start <= start && start < module.end),
  );
  return [...modules, ...functions].map(({ start, end }) => ({ start, end, text: "" }));
}
