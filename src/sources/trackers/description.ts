// Parses and formats ticket descriptions. It uses the line view, because the block view is too slow for a large backlog.

import { createHash } from "node:crypto";
import { formatChecklist, formatOrderedList, formatSection, joinBlocks } from "../../markdown/format.js";
import { escapeProse, getCheckbox, parseLines } from "../../markdown/lines.js";
import { parseHeading, stripListMarker } from "../../markdown/syntax.js";
import type { TaskDraft } from "../draft.js";

export interface TicketDescription {
  /** The text of each unchecked checkbox. */
  criteria: string[];
  dependsOn: string[];
  /** The line that says `Status: BLOCKED`. */
  blocked?: string;
  priority?: string;
  complexity?: number;
}

const DEPENDS = /^(?:depends[ -]on|blocked[ -]by|dependencies)\b[\s:]*(.*)/i;

export function readDescription(body: string, parseId: (word: string) => string | undefined): TicketDescription {
  const description: TicketDescription = { criteria: [], dependsOn: [] };
  let listsDependencies = false;
  for (const each of parseLines(body)) {
    const line = each.text.trim();
    if (!line || each.literal) continue;
    const content = stripListMarker(line);
    const text = (parseHeading(content)?.text ?? content).replace(/\*+|(?<!\w)_+|(?<!_)_+(?!\w)|`/g, "");
    const declared = DEPENDS.exec(text)?.[1];
    const ids: string[] = declared !== undefined || listsDependencies ? parseLeadingIds(declared ?? text, parseId) : [];
    listsDependencies = declared === "" || (listsDependencies && (ids.length > 0 || content !== line));
    for (const id of ids) description.dependsOn.push(id);

    const box = getCheckbox(each);
    if (box?.text && !box.ticked && ids.length === 0) description.criteria.push(box.text);
    if (/^[^\p{L}\p{N}>]{0,20}status\s*:\W*blocked\b/iu.test(text)) description.blocked ??= text;
    description.priority ??= /^priority\s*:\s*(\w+)$/i.exec(text)?.[1];
    description.complexity ??= Number(/^complexity\s*:\s*(10|[1-9])$/i.exec(text)?.[1]) || undefined;
  }
  return description;
}

/** Returns three IDs for "A-1, A-2 and A-3, but not A-4". A link's URL takes precedence over its label. */
function parseLeadingIds(text: string, parseId: (word: string) => string | undefined): string[] {
  const ids: string[] = [];
  for (const [word, label, url] of text.matchAll(/\[([^[\]]*)\]\(<?([^\s()<>]*)>?\)|[^\s,;&<>]+/g)) {
    if (/^and$/i.test(word)) continue;
    const id = url ? (parseId(url) ?? parseId(label ?? "")) : parseId(word.replace(/[.:]$/, ""));
    if (!id) break;
    ids.push(id);
  }
  return ids;
}

/** A content hash, by which a repeated run recognises the tickets that it already created. */
export const getDraftHash = ({ key, title, description }: TaskDraft): string =>
  createHash("sha256")
    .update(JSON.stringify([key, title, description]))
    .digest("hex")
    .slice(0, 16);

export const findDraftHash = (body: string): string | undefined =>
  [...body.matchAll(/Orchard draft ([0-9a-f]{16})/g)].at(-1)?.[1];

/** The last paragraph contains the metadata that `readDescription` and `findDraftHash` parse. */
export function formatDescription(draft: TaskDraft, dependsOn: readonly string[]): string {
  const { description, steps = [], criteria, priority, complexity } = draft;
  const metadata = [
    dependsOn.length > 0 && `Depends on: ${dependsOn.join(", ")}`,
    `Priority: ${priority}`,
    complexity && `Complexity: ${complexity}`,
    `Orchard draft ${getDraftHash(draft)}`,
  ];
  // An unclosed code block or comment would hide the sections after it.
  const hasUnclosedBlock = parseLines(`${description}\n`).at(-1)?.literal;
  return joinBlocks([
    hasUnclosedBlock ? escapeProse(description) : description.trim(),
    formatSection("Steps", formatOrderedList(steps)),
    formatSection("Acceptance criteria", formatChecklist(criteria)),
    metadata.filter(Boolean).join("\n"),
  ]);
}
