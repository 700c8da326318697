import type { RootContent } from "hast";
import { common, createLowlight } from "lowlight";

/** Minified code is slow to highlight, so a chunk with a longer line is not highlighted. */
const MAX_LINE_LENGTH = 1000;

const lowlight = createLowlight(common);

export interface Token {
  text: string;
  /** highlight.js's class names. */
  kind: string;
}

/** Each line's tokens. The lines are read together, because a comment or a string can span several. */
export function highlightLines(path: string, lines: string[]): Token[][] {
  const language = path.split(/[./]/).at(-1)?.toLowerCase() ?? "";
  if (!lowlight.registered(language) || lines.some((line) => line.length > MAX_LINE_LENGTH)) {
    return lines.map((text) => [{ text, kind: "" }]);
  }
  const rows: Token[][] = [[]];
  const visit = (node: RootContent, kind: string): void => {
    if (node.type === "element")
      for (const child of node.children) visit(child, String(node.properties.className).replaceAll(",", " "));
    if (node.type !== "text") return;
    for (const [index, text] of node.value.split("\n").entries()) {
      if (index > 0) rows.push([]);
      rows.at(-1)?.push({ text, kind });
    }
  };
  for (const node of lowlight.highlight(language, lines.join("\n")).children) visit(node, "");
  return rows;
}
