import { type MarkdownBlock, stripInlineMarkup } from "../markdown/blocks.js";
import { splitTableRow } from "../markdown/syntax.js";
import { parseDependencyEntry } from "./dependency-entry.js";
import type { MetadataField } from "./fields.js";
import { FREE_ID_PATTERN, ID_PATTERN } from "./id.js";
import { INPUT_LIMITS } from "./limits.js";
import { findSectionsByName } from "./sections.js";
import type { Dependency } from "./task.js";

export interface DependencyReference {
  id: string;
  line: number;
}

interface Entry {
  text: string;
  /** The ID, if the entry consists of only a label and an ID in a code span. */
  exact?: string;
  line: number;
  /** The kind of dependency that the entry, or its parent label, declares. */
  strength: "hard" | "soft" | "none";
}

const SECTION = /^(?:(?:task |hard |soft |optional )?dependenc(?:y|ies)|depends on|blocked by)(?:$| ?[:(])/;
const NONE = /^\W{0,3}(?:none|n\/a|nothing|no (?:\w+ )?dependenc\w+)\b/i;
const NON_DEPENDENCY_LABEL =
  /^(?:none|external|related|see also|informational|blocks|blocking|unblocks|enables|downstream|dependents|required by|needed by|independent|not)\b/i;
const EXACT = new RegExp(`^\\*\\*(?:Task|Soft):\\*\\* \`(${FREE_ID_PATTERN})\`$`, "i");
const LAST_WORD = new RegExp(`^(?:[\\w ]{1,20}: )?(${FREE_ID_PATTERN})$`);
const TASK_LABEL = /^(?:task|depends on|blocked by): (?!none\b)\w/i;
const ANY_ID = new RegExp(`(?<![\\w-])${ID_PATTERN}`, "gi");

export interface DeclaredDependencies {
  dependencies: Dependency[];
  /** IDs that the entries mention without declaring them. */
  mentions: DependencyReference[];
  /** The line numbers of entries that are labelled as a task but do not start with an ID. */
  unparsedLines: number[];
}

export function readDependencies(
  blocks: readonly MarkdownBlock[],
  fields: readonly MetadataField[],
): DeclaredDependencies {
  const entries: Entry[] = [
    ...fields.map(({ name, value, line }) => ({ text: `${name}: ${value}`, line, strength: getStrength(name) })),
    ...fields.filter(({ value }) => !value).flatMap(({ line }) => listEntriesUnderLabel(line, blocks)),
    ...findSectionsByName(blocks, SECTION).flatMap(({ heading, blocks }) => listEntries(heading, blocks)),
  ];
  const declared = new Map<string, Dependency>();
  const unparsedLines: number[] = [];
  let remainingIdCount = INPUT_LIMITS.tasks;
  for (const { text, exact, line, strength } of entries.filter((entry) => entry.strength !== "none")) {
    const found = exact
      ? [{ id: exact, soft: /^soft/i.test(text), line }]
      : parseDependencyEntry(text, line, remainingIdCount);
    remainingIdCount -= found.length;
    if (found.length === 0 && TASK_LABEL.test(text)) unparsedLines.push(line);
    for (const dependency of found) {
      const soft = dependency.soft || strength === "soft";
      const existing = declared.get(dependency.id);
      if (!existing || (existing.soft && !soft)) declared.set(dependency.id, { ...dependency, soft });
    }
  }
  const mentions = entries.filter(({ exact, strength }) => !exact || strength === "none").flatMap(findMentions);
  return {
    dependencies: [...declared.values()],
    mentions: mentions.filter(({ id }) => !declared.has(id)),
    unparsedLines,
  };
}

/** The entries of a list that follows a bare `**Depends on:**`. */
function listEntriesUnderLabel(line: number, blocks: readonly MarkdownBlock[]): Entry[] {
  const index = blocks.findIndex((block) => block.line === line);
  const label = blocks[index];
  if (!label || label.kind === "heading") return [];
  const rest = blocks.slice(index + 1);
  const end = rest.findIndex((block) => block.kind === "heading" || block.depth <= label.depth);
  return listEntries(label, end < 0 ? rest : rest.slice(0, end));
}

function findMentions({ text, line }: Entry): DependencyReference[] {
  const ids = [...text.matchAll(ANY_ID)].map(([id]) => id.toUpperCase());
  const word = ids.length > 0 || NONE.test(text) ? undefined : LAST_WORD.exec(text)?.[1];
  return (word ? [word] : ids).map((id) => ({ id, line }));
}

function getStrength(label: string): Entry["strength"] {
  if (NON_DEPENDENCY_LABEL.test(label)) return "none";
  return /^(?:soft|optional)\b|\((?:soft|optional)\)/i.test(label) ? "soft" : "hard";
}

function listEntries(heading: MarkdownBlock, blocks: readonly MarkdownBlock[]): Entry[] {
  const title = stripInlineMarkup(heading.text);
  const opening = blocks[0];
  const base = opening?.kind === "line" && NONE.test(stripInlineMarkup(opening.text)) ? "none" : getStrength(title);
  const entries: Entry[] = [{ text: title.split(":")[1]?.trim() ?? "", line: heading.line, strength: base }];
  /** The strength that a label passes to its nested list, indexed by depth. */
  const strengthByDepth: Entry["strength"][] = [base];
  for (const block of blocks) {
    if (block.kind === "code" || block.kind === "rule") continue;
    const text = stripInlineMarkup(block.kind === "row" ? (splitTableRow(block.text)[1] ?? "") : block.text);
    const depth = block.kind === "heading" ? 0 : block.depth;
    const inherited = depth === 0 ? base : (strengthByDepth[depth - 1] ?? base);
    const previous = entries.at(-1);
    const prose = block.quoted || (block.kind === "line" && (depth > 0 || isWrappedSentence(previous, block)));
    entries.push({ text, exact: EXACT.exec(block.text)?.[1], line: block.line, strength: prose ? "none" : inherited });
    if (prose) continue;
    const isLabel = block.kind !== "line" || text.endsWith(":") || /^\*\*[^*]+\*\*$/.test(block.text);
    strengthByDepth[depth] = inherited === "hard" && isLabel ? getStrength(text) : inherited;
  }
  return entries;
}

/** An ID at the start of a wrapped line continues the previous sentence, and declares no dependency. */
const isWrappedSentence = (previous: Entry | undefined, block: MarkdownBlock): boolean =>
  previous?.line === block.line - 1 &&
  / [a-z]+$/.test(previous.text) &&
  parseDependencyEntry(previous.text, previous.line).length === 0;
