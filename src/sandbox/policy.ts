import { realpathSync, statSync } from "node:fs";
import { containsPath } from "../support/paths.js";

export interface PathRule {
  path: string;
  access: "write" | "read" | "hidden";
  /** The host path that appears at `path`. Only for a backend with `canMount`. */
  source?: string;
}

/**
 * What a sandboxed process can reach. A path with no rule is readable and not writable. The rule with the longest
 * matching path applies, and of two rules for one path, the later.
 */
export interface SandboxPolicy {
  rules: PathRule[];
  /** An empty file, which is mounted over hidden files. */
  emptyFile: string;
}

export interface ResolvedRule extends PathRule {
  isDirectory: boolean;
}

/** The rules whose host paths exist, with symlinks resolved, one for each path, and parents before children. */
export function resolveRules(rules: readonly PathRule[]): ResolvedRule[] {
  const rulesByPath = new Map<string, ResolvedRule>();
  for (const rule of rules) {
    const hostPath = findRealPath(rule.source ?? rule.path);
    if (hostPath === undefined) continue;
    const location = rule.source === undefined ? { path: hostPath } : { path: rule.path, source: hostPath };
    rulesByPath.set(location.path, { ...location, access: rule.access, isDirectory: statSync(hostPath).isDirectory() });
  }
  return [...rulesByPath.values()].sort((a, b) => a.path.length - b.path.length);
}

/** The rule that would apply to `rule.path` without `rule`. `rules` are sorted as `resolveRules` returns them. */
export const findParentRule = <Rule extends PathRule>(rules: readonly Rule[], rule: PathRule): Rule | undefined =>
  rules.findLast(({ path }) => path !== rule.path && containsPath(path, rule.path));

/** Undefined for a path that is missing, or that this user cannot reach and therefore needs no rule. */
function findRealPath(path: string): string | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false }) && realpathSync.native(path);
  } catch {
    return undefined;
  }
}
