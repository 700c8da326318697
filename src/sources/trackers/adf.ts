// Atlassian Document Format, in which Jira keeps descriptions and comments.
import { formatCodeBlock } from "../../markdown/format.js";
import { formatTableRow } from "../../markdown/table.js";

export interface AdfNode {
  type: string;
  text?: string;
  attrs?: Record<string, unknown>;
  marks?: AdfNode[];
  content?: AdfNode[];
}

/** Converts `node` to Markdown. A node of unknown type yields its text content. */
export function fromAdf(node: AdfNode | null | undefined): string {
  if (!node) return "";
  const { type, attrs = {}, content = [] } = node;
  const convertChildren = (separator: string): string => content.map(fromAdf).join(separator);
  switch (type) {
    case "text":
      return (node.marks ?? []).reduce(applyMark, node.text ?? "");
    case "hardBreak":
      return "\n";
    case "paragraph":
    case "decisionItem":
      return convertChildren("");
    case "heading":
      return `${"#".repeat(Math.min(Number(attrs.level) || 1, 6))} ${convertChildren("")}`;
    case "codeBlock":
      return formatCodeBlock(convertChildren(""), `${attrs.language ?? ""}`);
    case "blockquote":
      return convertChildren("\n\n").replace(/^/gm, "> ");
    case "bulletList":
      return content.map((item) => formatListItem("- ", fromAdf(item))).join("\n");
    case "orderedList":
      return content.map((item, i) => formatListItem(`${i + Number(attrs.order ?? 1)}. `, fromAdf(item))).join("\n");
    case "taskItem":
      return formatListItem("- ", `[${attrs.state === "DONE" ? "x" : " "}] ${convertChildren("")}`);
    case "listItem":
    case "taskList":
    case "table":
      return convertChildren("\n");
    case "tableRow":
      return formatTableRow(content.map(fromAdf));
    case "media":
    case "mediaInline":
      return `(attachment${attrs.alt ? `: ${attrs.alt}` : ""})`;
    case "date":
      return new Date(Number(attrs.timestamp)).toJSON()?.slice(0, 10) ?? "";
    default:
      return [attrs.text ?? attrs.url ?? attrs.shortName ?? attrs.title, convertChildren("\n\n")]
        .filter(Boolean)
        .join("\n\n");
  }
}

function applyMark(text: string, { type, attrs }: AdfNode): string {
  if (type === "code") return `\`${text}\``;
  if (type === "strike") return `~~${text}~~`;
  return type === "link" && attrs?.href !== text ? `[${text}](${attrs?.href})` : text;
}

const formatListItem = (marker: string, text: string): string =>
  marker + text.replaceAll("\n", `\n${" ".repeat(marker.length)}`);

/** Converts `markdown` so that `fromAdf` returns the same text. Headings and checklists become native Jira nodes. */
export function toAdf(markdown: string): AdfNode & { version: 1 } {
  return { type: "doc", version: 1, content: markdown.split(/\r?\n\r?\n/).map(toBlock) };
}

function toBlock(block: string, index: number): AdfNode {
  const [, hashes, heading] = /^(#{1,6}) (.+)$/.exec(block) ?? [];
  if (hashes && heading) return { type: "heading", attrs: { level: hashes.length }, content: createTextNodes(heading) };
  const lines = block.split(/\r?\n/);
  if (lines.every((line) => line.startsWith("- [ ] "))) {
    const content = lines.map((line, i) => ({
      type: "taskItem",
      attrs: { localId: `${index}-${i}`, state: "TODO" },
      content: createTextNodes(line.slice("- [ ] ".length)),
    }));
    return { type: "taskList", attrs: { localId: `${index}` }, content };
  }
  return {
    type: "paragraph",
    content: lines.flatMap((line) => [{ type: "hardBreak" }, ...createTextNodes(line)]).slice(1),
  };
}

/** Jira rejects an empty text node. */
const createTextNodes = (text: string): AdfNode[] => (text ? [{ type: "text", text }] : []);
