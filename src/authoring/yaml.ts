import { type Document, isNode, Lexer, LineCounter, Parser, parseDocument } from "yaml";
import { createFileError } from "./files.js";

/** The YAML library is recursive, and exhausts the stack or memory on deeply nested input. */
const MAX_DEPTH = 50;

export interface ParsedYaml {
  document: Document;
  /** The first syntax error. */
  error?: { line: number; message: string };
  /** The line of the value at `path`, or of the nearest one above it. */
  getLine(path: readonly PropertyKey[]): number;
}

export function parseYaml(file: string, text: string): ParsedYaml {
  assertMaxDepth(file, text);
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false });
  const getLineAtOffset = (offset: number): number => Math.max(1, lineCounter.linePos(offset).line);
  const getLine = (path: readonly PropertyKey[]): number => {
    const node = document.getIn(path, true);
    if (isNode(node) && node.range) return getLineAtOffset(node.range[0]);
    return path.length > 0 ? getLine(path.slice(0, -1)) : 1;
  };
  const [error] = document.errors;
  return { document, getLine, error: error && { line: getLineAtOffset(error.pos[0]), message: error.message } };
}

/** The front matter of a Markdown file, with its lines counted as in the file. */
export const parseFrontMatter = (file: string, text: string): ParsedYaml =>
  parseYaml(file, /^---\r?\n.*?\n(?=---)/s.exec(text)?.[0] ?? "");

function assertMaxDepth(file: string, text: string): void {
  let line = 1;
  const parser = new Parser(() => line++);
  for (const token of new Lexer().lex(text)) {
    Array.from(parser.next(token));
    if (parser.stack.length > MAX_DEPTH)
      throw createFileError(file, line, `The YAML is nested past the limit of ${MAX_DEPTH} levels.`);
  }
}
