import type { Code, Heading, ListItem, Nodes, Paragraph } from "mdast";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import remarkParse from "remark-parse";
import { unified } from "unified";
import { type Checkbox, COMMENT_END, COMMENT_START, parseCheckbox, parseFence, parseHeading } from "./syntax.js";

/** A block-level element. Offsets index the unmodified input, so an edit can preserve every other byte. */
export interface MarkdownBlock {
  /** A `line` is one line of a paragraph, and an `item` is the first paragraph of a list item. */
  kind: "heading" | "line" | "item" | "row" | "code" | "rule";
  /** The source text with inline markup, without the heading, list or checkbox marker. */
  text: string;
  line: number;
  start: number;
  end: number;
  /** The level of a heading, or the list nesting depth of any other block. */
  depth: number;
  quoted: boolean;
  box?: Checkbox;
  language?: string;
  /** A code fence that is never closed. */
  unclosed?: boolean;
}

/**
 * Inline syntax is left as text, which is several times faster. Indented code and HTML blocks are disabled so that a
 * fully indented file, or a list inside `<details>`, parses like any other.
 */
const UNUSED_SYNTAX =
  `attention autolink characterEscape characterReference codeIndented codeText definition emailAutolink
  gfmFootnoteCall gfmFootnoteDefinition gfmPotentialFootnoteCall hardBreakEscape htmlFlow htmlText labelEnd
  labelStartImage labelStartLink protocolAutolink strikethrough table wwwAutolink`.split(/\s+/);

const parser = unified()
  .use(remarkParse)
  .data("micromarkExtensions", [gfm(), { disable: { null: UNUSED_SYNTAX } }])
  .data("fromMarkdownExtensions", [gfmFromMarkdown().map((extension) => ({ ...extension, transforms: [] }))])
  .freeze();

/** The only texts that form a setext heading above `---`. Any other text is a paragraph followed by a rule. */
const UNDERLINED_SECTION =
  /^(?:task:.*|step \d.*|review level.*|steps|mission|dependencies|file scope|\w+ criteria|quality checklist|do not|context to read first|environment|amendments.*)$/i;

type BlockContext = Pick<MarkdownBlock, "depth" | "quoted">;

/** Parses `text` into blocks in document order, excluding those inside HTML comments. */
export function parseBlocks(text: string): MarkdownBlock[] {
  // The parser would drop a BOM and so shift every offset.
  const source = text.replace(/^\uFEFF/, " ");
  return removeCommentedBlocks(collectBlocks(parser.parse(source), source, { depth: 0, quoted: false }), source);
}

function collectBlocks(node: Nodes, source: string, context: BlockContext): MarkdownBlock[] {
  if (node.type === "heading") return convertHeading(node, source, context);
  if (node.type === "paragraph") return convertLines(node, source, context);
  if (node.type === "listItem") return convertListItem(node, source, { ...context, depth: context.depth + 1 });
  if (node.type === "code") return [convertCode(node, source, context)];
  if (node.type === "thematicBreak") return [{ kind: "rule", text: "", ...getSpan(node), ...context }];
  const childContext = node.type === "blockquote" ? { ...context, quoted: true } : context;
  return "children" in node ? node.children.flatMap((child) => collectBlocks(child, source, childContext)) : [];
}

const getSpan = ({ position }: Nodes): Pick<MarkdownBlock, "line" | "start" | "end"> => ({
  line: position?.start.line ?? 1,
  start: position?.start.offset ?? 0,
  end: position?.end.offset ?? 0,
});

const getInlineText = (node: Heading | Paragraph): string =>
  node.children.map((child) => ("value" in child ? child.value : "\n")).join("");

function convertHeading(node: Heading, source: string, context: BlockContext): MarkdownBlock[] {
  const block: MarkdownBlock = {
    kind: "heading",
    text: getInlineText(node),
    ...getSpan(node),
    ...context,
    depth: node.depth,
  };
  // This is a comment in indented code, unless it is the title of a file that is indented as a whole.
  const indented = (node.position?.start.column ?? 1) > 4 && node.depth === 1;
  if (indented && source.indexOf("#") < block.start && !/^task\b/i.test(block.text)) return [];
  if (
    /^#+(?:[ \t]|$)/.test(source.slice(block.start, block.end)) ||
    node.depth === 1 ||
    UNDERLINED_SECTION.test(block.text)
  )
    return [block];
  const paragraphLines = convertLines(node, source, context);
  return paragraphLines.map((line) => (line === paragraphLines.at(-1) ? { ...line, kind: "rule", text: "" } : line));
}

function convertLines(node: Nodes, source: string, context: BlockContext): MarkdownBlock[] {
  const { line, start, end } = getSpan(node);
  return [...source.slice(start, end).matchAll(/[^ \t\r\n][^\r\n]*/g)].map((match, index) => {
    const text = match[0].trimEnd();
    const from = start + match.index;
    const location = { line: line + index, start: from, end: from + text.length, ...context };
    const parsedHeading = parseHeading(text);
    if (parsedHeading) return { ...location, kind: "heading", ...parsedHeading };
    return { ...location, kind: text.startsWith("|") ? "row" : "line", text };
  });
}

function convertListItem(node: ListItem, source: string, context: BlockContext): MarkdownBlock[] {
  const [first, ...rest] = node.children;
  const convertChildren = (nodes: Nodes[]): MarkdownBlock[] =>
    nodes.flatMap((child) => collectBlocks(child, source, context));
  if (first?.type !== "paragraph") return convertChildren(node.children);
  const block: MarkdownBlock = {
    kind: "item",
    text: getInlineText(first),
    ...getSpan(node),
    end: getSpan(first).end,
    ...context,
  };
  const box = parseCheckbox(source.slice(block.start, block.end), block.start);
  if (box) {
    block.box = box;
    // remark removes only the checkboxes that GFM defines from the text.
    if (typeof node.checked !== "boolean") block.text = block.text.slice(box.end - box.start).trimStart();
  }
  return [block, ...convertChildren(rest)];
}

function convertCode(node: Code, source: string, context: BlockContext): MarkdownBlock {
  const location = getSpan(node);
  const rawText = source.slice(location.start, location.end).trimEnd();
  const fence = parseFence(rawText) ?? "```";
  const unclosed = !context.quoted && !rawText.slice(fence.length).endsWith(fence);
  const text = node.value.replace(/\r\n?/g, "\n");
  return { kind: "code", text, language: node.lang?.toLowerCase(), unclosed, ...location, ...context };
}

function removeCommentedBlocks(blocks: MarkdownBlock[], source: string): MarkdownBlock[] {
  const lastClose = source.lastIndexOf(COMMENT_END);
  let hiddenUntil = 0;
  return blocks.filter((block) => {
    if (block.start < hiddenUntil) return false;
    if (block.kind !== "line" || block.quoted || !block.text.startsWith(COMMENT_START) || block.start > lastClose)
      return true;
    hiddenUntil = source.indexOf(COMMENT_END, block.start);
    return false;
  });
}

/** Removes emphasis and code markup, link targets and HTML comments from `text`. */
export const stripInlineMarkup = (text: string): string =>
  text
    .replace(/<!--[^<>]*-->/g, "")
    .replace(/\[([^[\]]*)\]\([^()]*\)/g, "$1")
    .replace(/[*`]|(?<![\p{L}\p{N}_])_{1,2}|_{1,2}(?![\p{L}\p{N}_])/gu, "")
    .replace(/\s+/g, " ")
    .trim();
