import type { Element, Nodes } from "hast";
import { toJsxRuntime } from "hast-util-to-jsx-runtime";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { defaultHandlers, type Handlers, toHast } from "mdast-util-to-hast";
import { gfm } from "micromark-extension-gfm";
import type { VNode } from "preact";
import { Fragment, jsx, jsxs } from "preact/jsx-runtime";
import remarkParse from "remark-parse";
import { unified } from "unified";
import { memo } from "./memo.js";

/** Parsing is worse than linear on pathological input, so longer text is rendered as plain text. */
const MAX_MARKDOWN_LENGTH = 64_000;

const parser = unified()
  .use(remarkParse)
  .data({ micromarkExtensions: [gfm()], fromMarkdownExtensions: [gfmFromMarkdown()] });

export const renderHast = (tree: Nodes): VNode =>
  toJsxRuntime(tree, { Fragment, jsx, jsxs, elementAttributeNameCase: "html" });

/** Only HTTP(S) URLs become links, and an image becomes a link to it, so that nothing loads and nothing runs. */
function sanitizeLink(node: Element): Element {
  const { href, src, alt } = node.properties;
  const url = String(href ?? src);
  const children = node.tagName === "img" ? [{ type: "text" as const, value: String(alt || src) }] : node.children;
  return /^https?:\/\//i.test(url)
    ? { ...node, tagName: "a", properties: { href: url, target: "_blank", rel: ["noreferrer"] }, children }
    : { ...node, tagName: "span", properties: {}, children };
}

const handlers: Handlers = {
  html: (_state, { value }) => (/^<!--(?:(?!-->)[\s\S])*-->\s*$/.test(value) ? undefined : { type: "text", value }),
  ...Object.fromEntries(
    (["link", "image", "linkReference", "imageReference"] as const).map((type) => [
      type,
      (state, node) => {
        const converted = defaultHandlers[type](state, node);
        return Array.isArray(converted) || converted.type !== "element" ? converted : sanitizeLink(converted);
      },
    ]) satisfies [string, Handlers["link"]][],
  ),
};

/** Markdown from a user or an agent. HTML in it stays text. */
export const Markdown = memo(({ text }: { text: string }): VNode => {
  const plain = <pre class="output">{text}</pre>;
  try {
    return text.length > MAX_MARKDOWN_LENGTH ? (
      plain
    ) : (
      <div class="prose">{renderHast(toHast(parser.parse(text), { handlers }))}</div>
    );
  } catch {
    // Thousands of nesting levels overflow the stack.
    return plain;
  }
});
