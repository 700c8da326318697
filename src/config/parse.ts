import { closest, distance } from "fastest-levenshtein";
import { findNodeAtLocation, getNodeValue, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import type * as z from "zod";
import type { Problem } from "../support/errors.js";
import { type Config, type ConfigFile, configSchema } from "./schema.js";
import { convertTaskplaneConfig, listIgnoredKeys, taskplaneSchema } from "./taskplane.js";

export interface ParsedConfig {
  values: ConfigFile & Partial<Pick<Config, "areas">>;
  problems: Problem[];
}

/** The parser is recursive, so deeper nesting could overflow the stack. */
const MAX_BRACKET_COUNT = 2000;

const KNOWN_KEYS = [
  ...Object.keys(configSchema.shape),
  "worker",
  "reviewer",
  "merger",
  "planner",
  "instructions",
  "read",
  "write",
];

/** Invalid keys are omitted and the rest kept, so that the tasks can still be found and checked. */
export function parseConfig(file: string, text: string): ParsedConfig {
  const { raw, problems } = validateJson(file, text, configSchema);
  const valid = Object.entries(raw).filter(([key, value]) => configSchema.safeParse({ [key]: value }).success);
  return { values: configSchema.parse(Object.fromEntries(valid)), problems };
}

export function parseTaskplaneConfig(file: string, text: string): ParsedConfig {
  const { raw, problems } = validateJson(file, text, taskplaneSchema);
  if (problems.length > 0) return { values: {}, problems };
  const parsed = taskplaneSchema.parse(raw);
  const ignored = listIgnoredKeys(raw, parsed);
  const message = `These keys have no effect in Orchard: ${ignored.join(", ")}.`;
  return {
    values: convertTaskplaneConfig(parsed),
    problems: ignored.length ? [{ file, line: 1, message, severity: "warning" }] : [],
  };
}

function validateJson(file: string, text: string, schema: z.ZodType): { raw: object; problems: Problem[] } {
  const createProblem = (offset: number, message: string, remedy: string): Problem => {
    const line = text.slice(0, offset).split("\n").length;
    return { file, line, message, remedy, severity: "error" };
  };
  if (text.split(/[[{]/).length > MAX_BRACKET_COUNT) {
    return {
      raw: {},
      problems: [
        createProblem(
          0,
          `The file has over ${MAX_BRACKET_COUNT} nested objects and lists.`,
          "Remove what is not a setting.",
        ),
      ],
    };
  }
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const cause = printParseErrorCode(errors[0].error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    const remedy = 'Write one JSON object, saved as UTF-8, such as { "lanes": 4 }.';
    return { raw: {}, problems: [createProblem(errors[0].offset, `This is not valid JSON: ${cause}.`, remedy)] };
  }
  const raw = tree ? getNodeValue(tree) : {};
  const getOffset = (path: PropertyKey[]): number => (tree && findNodeAtLocation(tree, path as string[])?.offset) ?? 0;
  const problems = (schema.safeParse(raw).error?.issues ?? []).flatMap((issue) => {
    const formatPath = (path: PropertyKey[]): string => (path.length > 0 ? `"${path.join(".")}"` : "The file");
    if (issue.code !== "unrecognized_keys") {
      const cause = isEmpty(issue) ? "it is empty" : issue.message.replace(/^Invalid input: /, "");
      return createProblem(
        getOffset(issue.path),
        `${formatPath(issue.path)} is wrong: ${cause}.`,
        "Correct it, or remove it to get the default.",
      );
    }
    return issue.keys.map((key) => {
      const path = [...issue.path, key];
      return createProblem(getOffset(path), `${formatPath(path)} is not a setting.`, suggestRemedy(key));
    });
  });
  return { raw: tree?.type === "object" ? raw : {}, problems };
}

const isEmpty = (issue: z.core.$ZodIssue): boolean =>
  issue.code === "too_small" && (issue.origin === "string" || issue.origin === "array");

function suggestRemedy(key: string): string {
  const closestKey = closest(key, KNOWN_KEYS);
  return closestKey !== key && distance(key, closestKey) <= key.length / 2
    ? `Did you mean "${closestKey}"?`
    : "Remove it. orch config shows the settings.";
}
