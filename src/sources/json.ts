import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { InputError } from "../support/errors.js";
import { createErrorProblem } from "./entry.js";
import { assertPartLimit } from "./file.js";

export interface JsonFile {
  file: string;
  text: string;
  root: Node;
  getLineNumber(node: Pick<Node, "offset">): number;
}

/** Parses `text` into a tree with offsets. Invalid JSON throws an InputError. */
export function parseJson(file: string, text: string): JsonFile {
  assertPartLimit(file, text, /\r?\n|\r/g, "lines");
  assertPartLimit(file, text, /[,[{]/g, "values");
  const getLineNumber = createLineFinder(text);
  const throwParseError = (first: ParseError): never => {
    const cause = printParseErrorCode(first.error).replace(/\B[A-Z]/g, " $&");
    const message = `This is not valid JSON: ${cause.toLowerCase()}.`;
    throw new InputError([
      createErrorProblem(file, getLineNumber(first), message, "Correct it, or restore the file from git."),
    ]);
  };
  // Throw at the first error: the parser would otherwise collect one error per word of a non-JSON file.
  const errors = Object.assign([], { push: throwParseError });
  try {
    // Replacing the BOM with a space preserves offsets. The tree is undefined only after an error.
    return {
      file,
      text,
      getLineNumber,
      root: parseTree(text.replace(/^\uFEFF/, " "), errors, { allowTrailingComma: true }) as Node,
    };
  } catch (error) {
    throw error instanceof RangeError
      ? new InputError([createErrorProblem(file, 1, "The JSON is nested too deeply to read.")])
      : error;
  }
}

function createLineFinder(text: string): JsonFile["getLineNumber"] {
  const starts = Array.from(text.matchAll(/\r\n|\r|\n/g), (match) => match.index + match[0].length);
  return ({ offset }) => {
    let [low, high] = [0, starts.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle + 1;
      else high = middle;
    }
    return low + 1;
  };
}

export const listMembers = (node: Node): { name: string; value?: Node }[] =>
  (node.type === "object" ? (node.children ?? []) : []).map(({ children = [] }) => ({
    name: children[0]?.value,
    value: children[1],
  }));

/** Returns the value of property `name`. The last duplicate takes precedence, as in JSON.parse. */
export function getProperty(node: Node | undefined, name: string): Node | undefined {
  if (node?.type !== "object") return undefined;
  return node.children?.findLast((property) => property.children?.[0]?.value === name)?.children?.[1];
}

export const listElements = (node: Node | undefined): Node[] => (node?.type === "array" ? (node.children ?? []) : []);

/** The white space before `node`, with at most one newline. */
export function getLeadingWhitespace(text: string, node: Node): string {
  let start = node.offset;
  while (/[ \t\r\n]/.test(text[start - 1] ?? "")) start--;
  return text.slice(start, node.offset).replace(/^\s*[\r\n]/, "\n");
}
