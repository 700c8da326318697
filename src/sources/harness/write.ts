import { formatChecklist, formatOrderedList, joinBlocks } from "../../markdown/format.js";
import { escapeProse, parseLines } from "../../markdown/lines.js";
import { isThematicBreak } from "../../markdown/syntax.js";
import { formatTable } from "../../markdown/table.js";
import { toSingleLine } from "../../support/text.js";
import { applyEdits, createAppendEdit, createInsertEdit } from "../../tasks/edit.js";
import type { Task } from "../../tasks/task.js";
import type { TaskDraft } from "../draft.js";
import { isUnfinished } from "../item.js";
import { getNextNumber, type NumberedDraft, numberDrafts } from "../number-drafts.js";
import { parseState } from "../status.js";
import { extractStatusWord, parseItems } from "./read.js";
import { findTasksSection } from "./sections.js";

export const EMPTY_BACKLOG = "# Task Master\n\n## Tasks\n";

/** Sets the status of the task, and of the subtasks that were its steps, to done. */
export function completeTask(text: string, task: Task): string {
  const { items, statusCells } = parseItems(text);
  const item = items.find(({ id }) => id === task.id);
  if (!item) throw new Error(`Task ${task.id} is no longer in ${task.file}, so it cannot be marked done.`);
  if (parseState(item.status.word) === "done") return text;
  const words = [item, ...item.subtasks.filter(isUnfinished)]
    .flatMap((each) => statusCells.get(each) ?? [])
    .map(extractStatusWord);
  return applyEdits(
    text,
    words.map(({ offset, value }) => ({ start: offset, end: offset + value.length, text: "done" })),
  );
}

/** Appends `drafts` to the Tasks section of `text`. */
export function addDrafts(text: string, drafts: readonly TaskDraft[]): { text: string; added: NumberedDraft[] } {
  const ids = parseItems(text).items.map(({ id }) => id);
  const first = getNextNumber(ids);
  const added = numberDrafts(drafts, ids, (index) => String(first + index));
  const { heading, lines, end } = findTasksSection(parseLines(text));
  const last = lines.findLast((line) => line.text.trim());
  const rule = last && !isThematicBreak(last.text) ? "---\n\n" : "";
  const blocks = rule + added.map((draft) => `${formatTaskSection(draft)}\n\n---`).join("\n\n");
  const before = end && (last ?? heading);
  const edit = before
    ? createInsertEdit(before.offset + before.text.length, `\n\n${blocks}`)
    : createAppendEdit(text, blocks);
  return { text: applyEdits(text, [edit]), added };
}

function formatTaskSection({
  id,
  title,
  description,
  steps = [],
  criteria,
  priority,
  complexity,
  dependsOn,
}: NumberedDraft): string {
  const fields = {
    ID: id,
    Title: toSingleLine(title),
    Status: dependsOn.length > 0 ? "`blocked`" : "`pending`",
    Priority: `\`${priority === "critical" ? "high" : priority}\``,
    Complexity: complexity,
    Dependencies: `\`[${dependsOn.join(", ")}]\``,
  };
  const rows = Object.entries(fields).flatMap(([name, value]) => (value ? [[`**${name}**`, value]] : []));
  const formatLabelled = (label: string, body: string): string => body && `**${label}:**\n${body}`;
  const parts = [
    `### Task ${id}`,
    formatTable(["Field", "Value"], rows, () => 3),
    formatLabelled("Description", escapeProse(description)),
    formatLabelled("Details", formatOrderedList(steps)),
    formatLabelled("Acceptance criteria", formatChecklist(criteria)),
  ];
  return joinBlocks(parts);
}
