import type { CatalogTool } from "./catalog.js";

const includesId = (id: string, tools: readonly Pick<CatalogTool, "id">[]): boolean =>
  tools.some((tool) => tool.id.toLowerCase() === id.toLowerCase());

/** Returns `tool` and its transitive requirements. */
export function collectRequiredTools(tool: CatalogTool, tools: readonly CatalogTool[]): CatalogTool[] {
  const found = new Set([tool]);
  for (const { requires } of found) {
    for (const other of tools) if (requires.some((id) => includesId(id, [other]))) found.add(other);
  }
  return [...found];
}

/** Lists the IDs under `requires` that are not in `known`. */
export const listUnknownRequirements = (
  tools: readonly CatalogTool[],
  known: readonly Pick<CatalogTool, "id">[],
): { tool: CatalogTool; id: string }[] =>
  tools.flatMap((tool) => tool.requires.filter((id) => !includesId(id, known)).map((id) => ({ tool, id })));
