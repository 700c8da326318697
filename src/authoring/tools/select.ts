import { extractKeywords, rankByKeywords } from "../keywords.js";
import { type CatalogTool, TOOL_KINDS } from "./catalog.js";
import { collectRequiredTools } from "./requires.js";

const MAX_TOOLS = 10;
/** Keeps a common tag, such as "design", from filling all MAX_TOOLS entries. */
const MAX_TOOLS_PER_RULE = 3;
const UI_WORDS =
  "ui ux frontend css scss tsx jsx vue svelte html stylesheet styling tailwind button modal navbar responsive";

const getLabels = (tool: CatalogTool): string =>
  [tool.id, tool.name, tool.binary, tool.server, tool.prefix, ...tool.tags].join(" ");

/** Selects the tools for `task`: rule matches, then keyword matches, each with its requirements. */
export function selectTools(tools: readonly CatalogTool[], task: string, { test = false } = {}): CatalogTool[] {
  const ranked = rankByKeywords(tools, task, (tool) => ({
    labels: getLabels(tool),
    text: [tool.purpose, tool.use_when, tool.path].join(" "),
  }));
  const findByLabel = (word: string): CatalogTool[] =>
    [...new Set([...ranked, ...tools])]
      .filter((tool) => extractKeywords(getLabels(tool)).has(word))
      .slice(0, MAX_TOOLS_PER_RULE);
  const words = extractKeywords(task);
  const ruleMatches = [
    ...tools.filter((tool) => tool.id.toLowerCase() === "git" || tool.binary === "git"),
    ...(test ? findByLabel("playwright") : []),
    ...(UI_WORDS.split(" ").some((word) => words.has(word)) ? findByLabel("design") : []),
  ];
  const candidates = [...ruleMatches, ...ranked.slice(0, MAX_TOOLS)];
  const selected = new Set([...ruleMatches, ...candidates.flatMap((tool) => collectRequiredTools(tool, tools))]);
  return [...selected].slice(0, MAX_TOOLS).sort((a, b) => TOOL_KINDS.indexOf(a.kind) - TOOL_KINDS.indexOf(b.kind));
}

/** Formats the `## Available Tools` section of a brief. Returns "" if `tools` is empty. */
export function formatToolsSection(tools: readonly CatalogTool[]): string {
  const formatEntry = (tool: CatalogTool): string =>
    `- **${tool.name}**: ${tool.purpose}\n  - Use when: ${tool.use_when}\n  - Invoke: ${tool.how_to_invoke}${tool.notes && `\n  - Notes: ${tool.notes}`}`;
  const groups = TOOL_KINDS.flatMap((kind) => {
    const entries = tools.filter((tool) => tool.kind === kind).map(formatEntry);
    return entries.length > 0 ? `### ${kind}\n\n${entries.join("\n")}` : [];
  });
  return groups.length > 0 ? ["## Available Tools", ...groups].join("\n\n") : "";
}
