import { readSetting } from "../../http/settings.js";
import { InputError } from "../../support/errors.js";
import { findDoneState, formatBlockedReason } from "./labels.js";
import type { Ticket } from "./ticket.js";

export interface MondayColumn {
  id: string;
  title: string;
  type: string;
  settings?: { labels?: { label: string; is_done?: boolean }[] } | null;
}

export interface MondayBlock {
  /** JSON, as text or parsed. */
  content: unknown;
}

export interface MondayItem {
  id: string;
  name: string;
  url: string;
  state?: string;
  column_values: { id: string; text: string | null; is_done?: boolean | null; linked_item_ids?: string[] }[];
  description?: { blocks: MondayBlock[] | null } | null;
  updates?: { text_body: string | null }[] | null;
}

/** The roles of a board's columns and labels. */
export interface MondayBoard {
  status: MondayColumn;
  priority?: MondayColumn;
  dependency?: MondayColumn;
  /** The long-text columns, the likeliest description first. */
  texts: MondayColumn[];
  doneLabel: string;
  blockedLabel: string;
}

export function readBoard(columns: MondayColumn[] | undefined, env: NodeJS.ProcessEnv): MondayBoard {
  if (!columns) throw new InputError("Monday has no such board that you can see. Check MONDAY_BOARD_ID.");
  const filterByType = (type: string): MondayColumn[] => columns.filter((column) => column.type === type);
  const status = filterByType("status").find(({ id }) => id === readSetting(env, "MONDAY_STATUS_COLUMN_ID"));
  if (!status) {
    const choices = filterByType("status").map(({ id, title }) => `${id} (${title})`);
    throw new InputError(`MONDAY_STATUS_COLUMN_ID must be one of the board's status columns: ${choices.join(", ")}.`);
  }
  const labels = Array.isArray(status.settings?.labels) ? status.settings.labels : [];
  const done = findDoneState(
    labels.filter((label) => label.is_done),
    ({ label }) => label,
  );
  const getDescriptionRank = ({ title }: MondayColumn): number => Number(/description/i.test(title));
  return {
    status,
    priority: filterByType("status").find(({ title }) => /priority/i.test(title)),
    dependency: filterByType("dependency")[0],
    texts: filterByType("long_text").sort((a, b) => getDescriptionRank(b) - getDescriptionRank(a)),
    doneLabel: readSetting(env, "MONDAY_DONE_LABEL") ?? done?.label ?? "Done",
    // A new board has Stuck where other trackers have Blocked.
    blockedLabel: readSetting(env, "MONDAY_BLOCKED_LABEL") ?? "Stuck",
  };
}

const findCell = (item: MondayItem, column?: MondayColumn): MondayItem["column_values"][number] | undefined =>
  item.column_values.find(({ id }) => id === column?.id);

const hasStatus = (item: MondayItem, board: MondayBoard, label: string): boolean =>
  findCell(item, board.status)?.text?.toLowerCase() === label.toLowerCase();

export const isDone = (item: MondayItem, board: MondayBoard): boolean =>
  Boolean(findCell(item, board.status)?.is_done) || hasStatus(item, board, board.doneLabel);

export function toTicket(item: MondayItem, board: MondayBoard, blocks: readonly MondayBlock[]): Ticket {
  const texts = board.texts.map((column, i) => {
    const text = findCell(item, column)?.text;
    return text && i > 0 ? `## ${column.title}\n\n${text}` : text;
  });
  const status = findCell(item, board.status)?.text ?? "";
  return {
    id: item.id,
    title: item.name,
    url: item.url,
    body: [blocks.map(getBlockText).join("\n"), ...texts].filter(Boolean).join("\n\n"),
    labels: [status],
    blocked: hasStatus(item, board, board.blockedLabel) ? formatBlockedReason(status) : undefined,
    priority: findCell(item, board.priority)?.text ?? undefined,
    blockers: (findCell(item, board.dependency)?.linked_item_ids ?? []).map((id) => ({ id })),
  };
}

function getBlockText({ content }: MondayBlock): string {
  type Content = { deltaFormat?: { insert?: unknown }[] } | null;
  const parsed: Content = typeof content === "string" ? JSON.parse(content) : content;
  return (parsed?.deltaFormat ?? []).map(({ insert }) => (typeof insert === "string" ? insert : "")).join("");
}

/** The capacity of a long-text column. A longer description is stored in an update. */
const MAX_LONG_TEXT_LENGTH = 2000;
export const OVERFLOW_PLACEHOLDER = "The whole description is in an update.";
export const OVERFLOW_PREFIX = "Description from Orchard:";

/** The last paragraph, with the dependencies and the draft hash, always stays in the column. */
export function splitText(body: string): { column: string; update?: string } {
  if (body.length <= MAX_LONG_TEXT_LENGTH) return { column: body };
  const splitIndex = body.lastIndexOf("\n\n");
  return {
    column: OVERFLOW_PLACEHOLDER + body.slice(splitIndex),
    update: `${OVERFLOW_PREFIX}\n${body.slice(0, splitIndex)}`,
  };
}

/** An update is HTML. */
export const toHtml = (text: string): string =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;").replaceAll("\n", "<br>");
