import { InputError } from "../support/errors.js";
import { createErrorProblem } from "./entry.js";
import { readSourceFile } from "./file.js";
import { getProperty, parseJson } from "./json.js";
import { TASKLOOP_CONFIG } from "./locate.js";

/** Reads `source` from taskloop's configuration file. */
export function readTaskloopSource(root: string): { name: string; file: string; line: number } | undefined {
  const text = readSourceFile(root, TASKLOOP_CONFIG);
  const json = text?.trim() ? parseJson(TASKLOOP_CONFIG, text) : undefined;
  const node = getProperty(json?.root, "source");
  if (!json || !node) return undefined;
  if (node.type === "string") return { name: node.value, file: TASKLOOP_CONFIG, line: json.getLineNumber(node) };
  throw new InputError([
    createErrorProblem(TASKLOOP_CONFIG, json.getLineNumber(node), '"source" is not a name.', 'Write "source": "docs".'),
  ]);
}
