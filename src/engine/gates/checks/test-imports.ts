import { posix } from "node:path";
import { getDirectory, hasTestName, isSourceFile, resolvePath } from "./paths.js";
import { countMatches, detectLanguage, maskSource } from "./syntax.js";
import { parseTestCases } from "./test-cases.js";
import { type FileVersions, mayContainTests } from "./test-removals.js";
import type { TreeReader } from "./tree-reader.js";

interface Import {
  /** A standalone statement with the same effect. */
  statement: string;
  /** The paths that it may resolve to. */
  targets: string[];
  /** The number of Rust attributes that can disable it. */
  conditionCount: number;
}

/** An import that the file `path` lost. `text` is the candidate's version of that file, or else the base's. */
export interface RemovedImport {
  path: string;
  text: string;
  statement: string;
}

const RUST_MODULE = /((?:#\[[^\]]*\]\s*)*)\b(?:pub(?:\([^)]*\))? +)?mod (\w+)\s*;/g;
const SCRIPT_IMPORT = /\b(from|import|require|require_relative)[\s(]*["']([^"'\n]+)["']/g;

function listImports(path: string, text = ""): Import[] {
  const language = detectLanguage(path);
  const { code, masked } = maskSource(text, language);
  const directory = getDirectory(path);
  const findMatches = (pattern: RegExp): RegExpExecArray[] =>
    [...code.matchAll(pattern)].filter(({ index }) => masked[index] === code[index]);
  const createImport = (statement: string, names: string[], conditionCount = 0): Import => ({
    statement,
    targets: names.map((name) => resolvePath(directory, name)),
    conditionCount,
  });
  if (language === "rust") {
    const isRoot = /(?:^|\/)(?:lib|main|mod)\.rs$/.test(path);
    const prefixes = isRoot
      ? ["."]
      : [posix.basename(path, ".rs"), ...(/\b(?:tests|bin)$/.test(directory) ? ["."] : [])];
    return findMatches(RUST_MODULE).map(([statement, attributes = "", name]) =>
      createImport(
        statement,
        attributes.match(/\bpath\s*=\s*"(.*?)"/)?.slice(1) ??
          prefixes.flatMap((prefix) => [`${prefix}/${name}.rs`, `${prefix}/${name}/mod.rs`]),
        countMatches(attributes, /\bcfg\((?!test\))/g),
      ),
    );
  }
  if (language === "python")
    return findMatches(/^(?:from ([\w.]+) import (?:\([^)]*\)|.*)|import ([\w.]+).*)/gm).map(
      ([statement, from, plain]) => {
        const name = (from ?? plain ?? "").replace(/^\./, "").replaceAll(".", "/");
        return createImport(statement, [`${name}.py`, `/${name}.py`]);
      },
    );
  return findMatches(SCRIPT_IMPORT).flatMap(([, keyword = "", name = ""]) => {
    if (keyword !== "require_relative" && !name.startsWith(".")) return [];
    const suffixes = language === "ruby" ? [".rb"] : [".js", ".ts", ".tsx", ".jsx", "/index.js", "/index.ts"];
    return createImport(
      keyword.startsWith("require") ? `${keyword}("${name}");` : `import "${name}";`,
      isSourceFile(name) ? [name, name.replace(/js(x?)$/, "ts$1")] : suffixes.map((suffix) => name + suffix),
    );
  });
}

/** By path, the base's test files that `files` imported, directly or indirectly, and import no longer. */
export function findUnimportedTests(
  reader: TreeReader,
  files: readonly FileVersions[],
): Map<string, { before: string; removedImports: RemovedImport[] }> {
  const imports = files.flatMap(({ path, after }) => listImports(path, after));
  const tests: ReturnType<typeof findUnimportedTests> = new Map();
  const visitedPaths = new Set<string>();
  const visitFile = (path: string, before: string, ancestors: RemovedImport[]): void => {
    const text = files.find((file) => file.path === path)?.after ?? before;
    for (const { statement, targets, conditionCount } of listImports(path, before)) {
      const isImported = (target: string): boolean =>
        imports.some((other) => other.targets.includes(target) && other.conditionCount <= conditionCount);
      if (targets.some(isImported)) continue;
      for (const target of targets.filter(mayContainTests)) {
        const targetText = reader.readFile(target);
        if (targetText === undefined || visitedPaths.has(target)) continue;
        visitedPaths.add(target);
        const removedImports = [...ancestors, { path, text, statement }];
        if (hasTestName(target) || parseTestCases(target, targetText).length > 0)
          tests.set(target, { before: targetText, removedImports });
        visitFile(target, targetText, removedImports);
      }
    }
  };
  // Modified files come first, so that the import of a deleted parent module is restored with its children.
  for (const { path, before = "" } of files.toSorted((a, b) => Number(!a.after) - Number(!b.after)))
    visitFile(path, before, []);
  return tests;
}

/** `text`, the content of `path`, with the import `statement` in effect. */
export function restoreImport({ path, text, statement }: RemovedImport): string {
  const target = listImports(path, statement)[0]?.targets[0];
  const existing = listImports(path, text).find(({ targets }) => targets[0] === target);
  if (!existing) return `${text}\n${statement}\n`;
  return path.endsWith(".rs") ? text.replace(existing.statement, () => statement) : text;
}
