import { posix } from "node:path";
import picomatch from "picomatch";
import type { TreeReader } from "./tree-reader.js";

const TEST_DIRECTORY = /(?:^|\/)(?:tests?|specs?|__tests__|e2e)\//;
const TEST_NAME =
  /(?:^|\/)(?:(?:[^/]*[._-])?(?:test|spec)s?|test[_-][^/]*|[^/]*(?:Tests?|Spec|IT)|Test[A-Z]\w*)\.\w+$|\.bats$/;
const SOURCE_EXTENSION = /\.(?:[cm]?[jt]sx?|py|go|rs|java|kt|scala|groovy|rb|sh|bash|bats|php|cs|swift|exs|c|cc|cpp)$/;

export const isSourceFile = (path: string): boolean => SOURCE_EXTENSION.test(path);

export const hasTestName = (path: string): boolean => TEST_NAME.test(path) && isSourceFile(path);

/** Whether `path` is a test, or a helper, fixture or snapshot of one. */
export const isTestPath = (path: string): boolean =>
  hasTestName(path) || TEST_DIRECTORY.test(path) || /(?:^|\/)(?:__snapshots__|__mocks__|testdata)\//.test(path);

/** Resolves `path` against `directory`. A leading slash denotes the repository root, and the root itself is "". */
export const resolvePath = (directory: string, path: string): string => posix.resolve("/", directory, path).slice(1);

export const getDirectory = (path: string): string => resolvePath(path, "..");

/** Whether `path`, or a directory that contains it, matches one of the globs `patterns`. */
export const matchesPatterns = (path: string, patterns: readonly string[]): boolean =>
  patterns.some((pattern) => pattern !== "" && picomatch.isMatch(path, [pattern, `${pattern}/**`], { dot: true }));

/** Expands the glob `pattern`. `**` matches at most two directory levels, which avoids listing a whole tree. */
export function expandGlob(reader: TreeReader, pattern: string): string[] {
  const [, prefix, alternatives, suffix] = pattern.match(/^(.*?)\{([^{}]*,[^{}]*)\}(.*)$/) ?? [];
  if (alternatives)
    return alternatives.split(",").flatMap((item) => expandGlob(reader, resolvePath("", prefix + item + suffix)));
  const listChildren = (directory: string, glob: string): string[] =>
    (reader.listDirectory(directory) ?? [])
      .filter((name) => picomatch.isMatch(name, glob))
      .map((name) => posix.join(directory, name));
  const listSubdirectories = (directory: string): string[] => listChildren(directory, "!(*.*)");
  let paths = [""];
  for (const segment of pattern.split("/").filter(Boolean))
    paths = paths.flatMap((path) => {
      if (segment !== "**") return /[*?]/.test(segment) ? listChildren(path, segment) : posix.join(path, segment);
      return [path, ...listSubdirectories(path).flatMap((child) => [child, ...listSubdirectories(child)])];
    });
  return paths;
}
