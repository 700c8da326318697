import { type MarkdownBlock, stripInlineMarkup } from "../markdown/blocks.js";

/** A heading and everything under it, deeper headings included. */
export interface Section {
  heading: MarkdownBlock;
  blocks: MarkdownBlock[];
}

export interface StepSection extends Section {
  number: string;
  name: string;
}

const STEP = /^[^\p{L}\p{N}]{0,8}step\s*(\d+(?:\.\d+)*[a-z]?)(?![\p{L}\p{N}])[\s*_:.)—–-]*(.*)$/isu;

export const isHeading = (block: MarkdownBlock): boolean => block.kind === "heading" && !block.quoted;

/** A heading's words in lower case, without numbering, emoji or a closing colon. */
export const getHeadingName = (heading: MarkdownBlock): string =>
  stripInlineMarkup(heading.text)
    .replace(/^[^\p{L}]+|:$/gu, "")
    .toLowerCase();

export const isStepHeading = (block: MarkdownBlock): boolean => isHeading(block) && STEP.test(block.text);

/**
 * A section starts at a heading that satisfies `isStart`. It ends at the next heading of the same or a higher level, or
 * at one that satisfies `isEnd`.
 */
export function findSections(
  blocks: readonly MarkdownBlock[],
  isStart: (heading: MarkdownBlock) => boolean,
  isEnd: (heading: MarkdownBlock) => boolean = () => false,
): Section[] {
  const sections: Section[] = [];
  let current: Section | undefined;
  for (const block of blocks) {
    if (current && isHeading(block) && (block.depth <= current.heading.depth || isEnd(block))) current = undefined;
    if (current) current.blocks.push(block);
    else if (isHeading(block) && isStart(block)) {
      current = { heading: block, blocks: [] };
      sections.push(current);
    }
  }
  return sections;
}

/** Steps often follow a section with no `## Steps` between them, so a step ends any other section. */
export const findSectionsByName = (blocks: readonly MarkdownBlock[], name: RegExp): Section[] =>
  findSections(blocks, (heading) => name.test(getHeadingName(heading)), isStepHeading);

export function listStepSections(blocks: readonly MarkdownBlock[]): StepSection[] {
  return findSections(blocks, isStepHeading).map((section) => {
    const [, number = "", name = ""] = STEP.exec(section.heading.text) ?? [];
    const bold = section.heading.text.startsWith("**");
    return { ...section, number, name: bold ? name.replace(/\*\*$/, "") : name };
  });
}

export const listCheckboxes = (blocks: readonly MarkdownBlock[]): MarkdownBlock[] =>
  blocks.filter((block) => block.box);

export const getSingleLineText = (block: MarkdownBlock): string => block.text.replace(/\s+/g, " ").trim();
