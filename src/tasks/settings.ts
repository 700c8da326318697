import { type MarkdownBlock, stripInlineMarkup } from "../markdown/blocks.js";
import type { MetadataField } from "./fields.js";
import { findSectionsByName } from "./sections.js";
import type { Priority, ReviewLevel, Size, Task } from "./task.js";

export type ProblemReporter = (line: number, message: string, remedy: string, severity?: "error" | "warning") => void;

interface Rule {
  /** Returns undefined for an invalid `value`. */
  read(value: string): Partial<Task> | undefined;
  example: string;
  /** The field name is a common word, so it is recognised only in the header or a settings section. */
  settingsOnly?: boolean;
  /** An invalid value is an error, because the default would contradict the author's intent. */
  strict?: boolean;
}

const SIZES: [RegExp, Size][] = [
  [/^(?:x?s|small|tiny)\b/i, "S"],
  [/^(?:m|medium)\b/i, "M"],
  [/^(?:x*l|large)\b/i, "L"],
];
const PRIORITIES: [RegExp, Priority][] = [
  [/^\W*(?:critical|urgent|highest|p0)\b/i, "critical"],
  [/^\W*(?:high|p1)\b/i, "high"],
  [/^\W*(?:medium|normal|p2)\b/i, "medium"],
  [/^\W*(?:low|lowest|p[3-9])\b/i, "low"],
];
const LEVELS: [RegExp, ReviewLevel][] = [
  [/^(?:(?:level )?0|none)\b/i, 0],
  [/^(?:(?:level )?1|plan only)\b/i, 1],
  [/^(?:(?:level )?2|plan (?:and|\+) code)\b/i, 2],
  [/^(?:(?:level )?3|full)\b/i, 3],
];
const COMPLEXITIES: [RegExp, number][] = [
  [/^(?:low|simple)\b/i, 2],
  [/^(?:medium|moderate)\b/i, 5],
  [/^(?:high|complex)\b/i, 8],
];
/** Not "Status: Blocked orders are left out". */
const BLOCKED = [/^\W*BLOCKED\b/, /^\W*blocked(?:$| ?[^\w ]| (?:on|by|until|pending|for|because|awaiting|waiting)\b)/i];
const EMPTY_VALUE = /^(?:none|no|false|n\/a|-|default|inherit)?\.?$/i;

function createEnumParser<Key extends keyof Task>(key: Key, table: [RegExp, Task[Key]][]): Rule["read"] {
  return (value) => {
    const row = table.find(([pattern]) => pattern.test(value));
    return row && { [key]: row[1] };
  };
}

function parseComplexity(value: string): Partial<Task> | undefined {
  const number = Number.parseFloat(value);
  return number >= 1 && number <= 10 ? { complexity: number } : createEnumParser("complexity", COMPLEXITIES)(value);
}

function createWordParser(key: "model" | "runsOn"): Rule["read"] {
  return (value) => {
    const name = /^(\w\S*)(?: \(.*)?$/.exec(value)?.[1];
    return EMPTY_VALUE.test(value) ? {} : name ? { [key]: name } : undefined;
  };
}

function parseExclusive(value: string): Partial<Task> {
  const names = value.toLowerCase().replace(/ ?(?:\(| [—–-] ).*/, "");
  return { exclusive: names.split(/ ?[,;] ?| and /).filter((name) => !EMPTY_VALUE.test(name)) };
}

const RULES = new Map<string, Rule>(
  Object.entries({
    size: { read: createEnumParser("size", SIZES), example: "**Size:** M (S, M or L)" },
    "review level": { read: createEnumParser("reviewLevel", LEVELS), example: "## Review Level: 2 (0 to 3)" },
    priority: {
      read: createEnumParser("priority", PRIORITIES),
      example: "**Priority:** high (critical, high, medium or low)",
      settingsOnly: true,
    },
    complexity: { read: parseComplexity, example: "**Complexity:** 4 (1 to 10)", settingsOnly: true },
    model: { read: createWordParser("model"), example: "**Model:** provider/model", settingsOnly: true, strict: true },
    "runs on": { read: createWordParser("runsOn"), example: "**Runs on:** gpu", settingsOnly: true },
    exclusive: { read: parseExclusive, example: "**Exclusive:** database" },
    changes: { read: (value) => (/^none\b/i.test(value) ? { expectsChanges: false } : {}), example: "" },
    agent: {
      read: createEnumParser("agent", [[/^shell\b/i, "shell"]]),
      example: "**Agent:** shell (other agents are chosen in orch.config.json, or with --agent)",
    },
    status: {
      read: (value) =>
        BLOCKED.some((pattern) => pattern.test(value)) ? { state: "blocked", reason: `Status: ${value}` } : {},
      example: "",
    },
  } satisfies Record<string, Rule>),
);

/** Converts `fields` to task settings. The first field of each name takes precedence; `exclusive` names accumulate. */
export function readSettings(
  fields: readonly MetadataField[],
  blocks: readonly MarkdownBlock[],
  reportProblem: ProblemReporter,
): Partial<Task> {
  let settings: Partial<Task> = {};
  for (const { name, value, line, isSetting } of fields) {
    const rule = RULES.get(name);
    if (!rule || !value || (rule.settingsOnly && !isSetting)) continue;
    const read = rule.read(value);
    if (read?.exclusive) settings.exclusive = [...new Set([...(settings.exclusive ?? []), ...read.exclusive])];
    else if (read) settings = { ...read, ...settings };
    else if (isSetting || name === "review level") {
      reportProblem(
        line,
        `"${value}" is not a valid ${name}.`,
        `Write: ${rule.example}`,
        rule.strict ? "error" : "warning",
      );
    }
  }
  // A shell task uses no model, so its review level defaults to 0.
  return { ...(settings.agent && { reviewLevel: 0 }), ...findReviewLevelInText(blocks), ...settings };
}

/** "## Review Level" with the level below it, or a sentence that opens with "Review level 1". */
function findReviewLevelInText(blocks: readonly MarkdownBlock[]): Partial<Task> | undefined {
  const below = findSectionsByName(blocks, /^review level$/)[0]?.blocks[0];
  const stated = blocks
    .filter((block) => !block.quoted && (block.kind === "heading" || (block.kind === "line" && block.depth === 0)))
    .map((block) => /^review level\W{1,4}(\d)\b/i.exec(stripInlineMarkup(block.text))?.[1]);
  return createEnumParser("reviewLevel", LEVELS)(below ? stripInlineMarkup(below.text) : (stated.find(Boolean) ?? ""));
}
