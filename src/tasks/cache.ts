import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { getPackagePath, readManifest } from "../support/package.js";

export interface ParseCache<Value> {
  /** Returns the cached result for `path` and `content`, or calls `parse`. Import the parser lazily inside `parse`. */
  get(path: string, content: string, parse: () => Promise<Value>, stats?: Stats): Promise<Value>;
  /** Returns the cached result without reading the file, if `stats` match those passed to `get`. */
  getIfUnchanged(path: string, stats: Stats): Value | undefined;
  /** Persists the entries used since the cache was opened, and evicts the rest. */
  save(): Promise<void>;
}

interface CacheEntry<Value> {
  hash: string;
  statKey?: string;
  value: Value;
}

/** On a file system with this timestamp granularity, a more recent file could change again with identical stats. */
const MAX_TIMESTAMP_GRANULARITY_MS = 2000;

const formatStatKey = ({ ino, size, ctimeMs }: Stats): string => `${ino} ${size} ${Math.floor(ctimeMs / 1000)}`;

const getBuildId = (): string =>
  `${readManifest().version} ${statSync(getPackagePath("dist/cli.js"), { throwIfNoEntry: false })?.ctimeMs}`;

/** Opens a content-addressed JSON cache, `name`, in `directory`. A different `build` invalidates it. */
export function openParseCache<Value>(
  directory: string | undefined,
  name: string,
  build = getBuildId(),
): ParseCache<Value> {
  const file = directory && join(directory, `${name}.json`);
  const stored = file ? readCacheFile<Value>(file, build) : {};
  const used: Record<string, CacheEntry<Value>> = {};
  const stableBeforeMs = Date.now() - MAX_TIMESTAMP_GRANULARITY_MS;
  let changed = false;
  return {
    async get(path, content, parse, stats) {
      const [cached, hash] = [stored[path], createHash("sha1").update(content).digest("base64")];
      const statKey = stats && stats.ctimeMs < stableBeforeMs ? formatStatKey(stats) : undefined;
      changed ||= cached?.hash !== hash || cached.statKey !== statKey;
      used[path] = { hash, statKey, value: cached?.hash === hash ? cached.value : await parse() };
      return used[path].value;
    },
    getIfUnchanged(path, stats) {
      const cached = stored[path];
      if (cached?.statKey !== formatStatKey(stats)) return undefined;
      used[path] = cached;
      return cached.value;
    },
    async save() {
      if (!file || !changed) return;
      const { default: writeAtomically } = await import("write-file-atomic");
      try {
        mkdirSync(dirname(file), { recursive: true });
        writeAtomically.sync(file, JSON.stringify({ build, parses: used }), { fsync: false });
      } catch {
        // The cache is optional: the checkout may be read-only.
      }
    },
  };
}

function readCacheFile<Value>(file: string, build: string): Record<string, CacheEntry<Value>> {
  try {
    const stored = JSON.parse(readFileSync(file, "utf8"));
    return stored.build === build ? stored.parses : {};
  } catch {
    return {};
  }
}
