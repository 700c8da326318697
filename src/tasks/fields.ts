import { type MarkdownBlock, stripInlineMarkup } from "../markdown/blocks.js";
import { findSectionsByName, getHeadingName, isHeading, isStepHeading, listStepSections } from "./sections.js";

/** `**Name:** value`, with the name in lower case and the value plain. */
export interface MetadataField {
  name: string;
  value: string;
  line: number;
  /** True in the header or a settings section, where a common word such as "Model" is unambiguous. */
  isSetting: boolean;
}

const BOLD_LABEL = /(\*\*|__)([A-Za-z][A-Za-z -]{1,24})(?::\1|\1 ?:)/g;
const PLAIN_FIELD = /^([A-Za-z][A-Za-z -]{1,24}): ?(.*)$/;
const SETTINGS = /^(?:review level|environment$|execution target|metadata$|settings$)/;
const BODY = /^(?:mission|goal|summary|steps|dependencies|context|background)/;

/** Reads the fields of a PROMPT.md, excluding text in steps and blockquotes. */
export function readFields(blocks: readonly MarkdownBlock[]): MetadataField[] {
  const inSteps = new Set(listStepSections(blocks).flatMap((step) => step.blocks));
  const settings = new Set([
    ...listHeaderBlocks(blocks),
    ...findSectionsByName(blocks, SETTINGS).flatMap(({ blocks }) => blocks),
  ]);
  return blocks.flatMap((block) => {
    if (block.quoted || block.box || block.kind === "code") return [];
    if (block.kind === "heading") return parseFields(stripInlineMarkup(block.text), block.line, false, true);
    const isSetting = settings.has(block);
    if (!isSetting && (inSteps.has(block) || block.depth > 0)) return [];
    const text =
      block.kind === "row"
        ? block.text
            .slice(1)
            .replace(/:? ?\|/, ":")
            .replace(/\|$/, "")
        : block.text;
    return text
      .split("\n")
      .flatMap((line, index) => parseFields(line.trim(), block.line + index, isSetting, isSetting));
  });
}

/** Returns the blocks before the first section. */
function listHeaderBlocks(blocks: readonly MarkdownBlock[]): readonly MarkdownBlock[] {
  const title = blocks.find(isHeading);
  const opensBody = (block: MarkdownBlock): boolean =>
    isStepHeading(block) || BODY.test(getHeadingName(block)) || (block !== title && block.depth > 1);
  const end = blocks.findIndex((block) => isHeading(block) && opensBody(block));
  return end < 0 ? blocks : blocks.slice(0, end);
}

/** One line may hold several: `**Area:** web **Priority:** P1`. */
function parseFields(text: string, line: number, isSetting: boolean, allowsPlainLabel: boolean): MetadataField[] {
  const createField = (name = "", value = ""): MetadataField => ({
    name: name.trim().toLowerCase().replaceAll("-", " "),
    value: stripInlineMarkup(value).replace(/ ?[|·,;\\]$/, ""),
    line,
    isSetting,
  });
  const labels = [...text.matchAll(BOLD_LABEL)];
  if (labels[0]?.index === 0) {
    return labels.map((label, i) =>
      createField(label[2], text.slice(label.index + label[0].length, labels[i + 1]?.index)),
    );
  }
  const match = allowsPlainLabel || text.startsWith("**") ? PLAIN_FIELD.exec(stripInlineMarkup(text)) : null;
  return match ? [createField(match[1], match[2])] : [];
}
