import { TOOLS_FILE } from "../../authoring/tools/catalog.js";
import { type CatalogRefresh, updateCatalogFile } from "../../authoring/tools/refresh.js";
import { openRepo } from "../../git/repo.js";
import { formatColumns } from "../../support/text.js";
import type { CommandContext, CommandReply } from "../command.js";

export interface ToolsData extends Omit<CatalogRefresh, "text"> {
  file: string;
  written: boolean;
}

export async function handleToolsCommand(
  { prune, dryRun }: { prune?: boolean; dryRun?: boolean },
  { cwd, env }: CommandContext,
): Promise<CommandReply<ToolsData>> {
  const { root } = await openRepo(cwd, env);
  const { added, stale, unknown, isChanged } = updateCatalogFile(root, { prune, dryRun });
  const rows = [
    ...added.map(({ kind, id, purpose }) => ["+", kind, id, purpose]),
    ...stale.map(({ kind, id, path }) => [
      prune ? "-" : "?",
      kind,
      id,
      `${path} is gone.${prune ? "" : " --prune removes the entry."}`,
    ]),
    ...unknown.map(({ tool, id }) => ["?", tool.kind, tool.id, `It requires ${id}, and no entry has that id.`]),
  ];
  const outcome = isChanged
    ? `${dryRun ? "Would update" : "Updated"} ${TOOLS_FILE}.`
    : `There is nothing to add to ${TOOLS_FILE}.`;
  return {
    data: { file: TOOLS_FILE, added, stale, unknown, written: isChanged && !dryRun },
    text: `${formatColumns(rows)}\n${outcome}`.trim(),
  };
}
