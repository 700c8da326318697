import { type MarkdownBlock, stripInlineMarkup } from "../markdown/blocks.js";
import type { MetadataField } from "./fields.js";
import { findSectionsByName, isHeading } from "./sections.js";

export interface NamedRepository {
  name: string;
  line: number;
}

/** The repositories that a task names in Taskplane's workspace syntax, each once. */
export function readRepositories(
  blocks: readonly MarkdownBlock[],
  fields: readonly MetadataField[],
): NamedRepository[] {
  const fromFields = fields
    .filter(({ name, isSetting }) => isSetting && (name === "repo" || name === "repos"))
    .flatMap(({ value, line }) => value.split(/, ?/).map((name) => ({ name, line })));
  const fromSegments = blocks.filter(isHeading).flatMap(({ text, line }) => {
    const name = /^segment: ?(\S+)$/i.exec(stripInlineMarkup(text))?.[1];
    return name ? [{ name, line }] : [];
  });
  const fromGraph = findSectionsByName(blocks, /^segment dag\b/)
    .flatMap((section) => section.blocks.filter((block) => block.kind === "item"))
    .flatMap(({ text, line }) =>
      stripInlineMarkup(text.split("\n")[0] ?? "")
        .split(/ ?-> ?/)
        .map((name) => ({ name, line })),
    );
  const named = [...fromFields, ...fromSegments, ...fromGraph].filter(({ name }) => /^[\w.-]+$/.test(name));
  return [...new Map(named.map((repository) => [repository.name.toLowerCase(), repository])).values()];
}
