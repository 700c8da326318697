import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { isCollection, isSeq } from "yaml";
import { writeFile } from "../file-transaction.js";
import { matchLineEndings, readInputFile } from "../files.js";
import { type CatalogTool, parseCatalog, TOOLS_FILE } from "./catalog.js";
import { listUnknownRequirements } from "./requires.js";
import { type DetectedTool, scanTools } from "./scan.js";

export interface CatalogRefresh {
  text: string;
  added: DetectedTool[];
  /** Entries whose `path` no longer exists. */
  stale: CatalogTool[];
  /** IDs under `requires` that no entry has. */
  unknown: { tool: CatalogTool; id: string }[];
}

const isStale = (root: string, tool: CatalogTool): boolean =>
  tool.path !== "" && !tool.path.startsWith("~") && !existsSync(resolve(root, tool.path));

/** Loads the catalog's tools, except the stale ones. */
export const loadTools = (root: string): CatalogTool[] =>
  parseCatalog(readInputFile(root, TOOLS_FILE) ?? "").tools.filter((tool) => !isStale(root, tool));

/** Adds newly detected tools to the catalog's text, preserving existing entries and comments. */
export function refreshCatalog(root: string, { prune = false } = {}): CatalogRefresh {
  const before = readInputFile(root, TOOLS_FILE) ?? "version: 1\ntools:\n";
  const { tools, document } = parseCatalog(before);
  const stale = tools.filter((tool) => isStale(root, tool));
  for (const tool of prune ? stale.toReversed() : []) {
    document.deleteIn(["tools", tool.kind, tools.filter(({ kind }) => kind === tool.kind).indexOf(tool)]);
  }
  const added: DetectedTool[] = [];
  for (const tool of scanTools(root)) {
    if ([...tools, ...added].some((other) => isSameTool(tool, other))) continue;
    const { kind, ...fields } = tool;
    if (!isCollection(document.get("tools", true))) document.set("tools", document.createNode({}));
    if (!isSeq(document.getIn(["tools", kind], true))) document.setIn(["tools", kind], document.createNode([]));
    document.addIn(["tools", kind], document.createNode(fields));
    added.push(tool);
  }
  const kept = prune ? tools.filter((tool) => !stale.includes(tool)) : tools;
  return {
    text: matchLineEndings(before, document.toString({ lineWidth: 0, flowCollectionPadding: false })),
    added,
    stale,
    unknown: listUnknownRequirements(kept, [...kept, ...added]),
  };
}

/** Writes the refreshed catalog if `isChanged`, unless `dryRun` is set. */
export function updateCatalogFile(
  root: string,
  { prune = false, dryRun = false },
): CatalogRefresh & { isChanged: boolean } {
  const result = refreshCatalog(root, { prune });
  const isChanged = result.added.length > 0 || (prune && result.stale.length > 0);
  if (isChanged && !dryRun) writeFile(root, TOOLS_FILE, result.text);
  return { ...result, isChanged };
}

const isSameTool = (a: DetectedTool, b: DetectedTool): boolean =>
  (a.kind === b.kind && a.id === b.id) ||
  (["path", "binary", "server", "how_to_invoke"] as const).some(
    (key) => a.kind !== "hooks" && a[key] && a[key] === b[key],
  );
