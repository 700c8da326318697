import type { JournalEntry } from "../journal/events.js";
import type { Batch } from "../journal/state.js";
import type { DailyLogEntry } from "./notes.js";
import type { DayData } from "./rows.js";

export interface LogLine {
  at: number;
  event: string;
  details: string;
}

type LogFields = [event: string, ...details: (string | undefined)[]];

const capitalize = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

/** Merges the day's notes and journal entries in time order. */
export function buildLog({ start, notes, runs }: DayData): LogLine[] {
  const createLine = (at: number, fields: LogFields | undefined): LogLine[] =>
    fields && at >= start ? [{ at, event: fields[0], details: fields.slice(1).filter(Boolean).join(": ") }] : [];
  return [
    ...notes.flatMap((note) => createLine(note.at, formatNote(note))),
    ...runs.flatMap(({ batch, entries }) =>
      entries.flatMap((entry) => createLine(entry.at, formatEntry(entry, batch))),
    ),
  ].sort((a, b) => a.at - b.at);
}

function formatNote(note: DailyLogEntry): LogFields | undefined {
  if (note.type === "added") return ["Task Added", note.name ? `${note.id} (${note.name})` : note.id];
  if (note.type === "status") return [`Marked ${capitalize(note.status)}`, note.id, note.text];
  return note.type === "log" ? [note.subject, note.text] : undefined;
}

function formatEntry(entry: JournalEntry, { branch }: Batch): LogFields | undefined {
  switch (entry.type) {
    case "batch.started":
    case "batch.resumed":
      return [`Batch ${capitalize(entry.type.slice("batch.".length))}`, branch];
    case "batch.paused":
      return ["Batch Paused", branch, entry.reason];
    case "batch.ended":
      return [`Batch ${capitalize(entry.state)}`, branch];
    case "batch.integrated":
      return ["Batch Integrated", `${branch} into ${entry.into}`];
    case "task.started":
      return ["Task Started", entry.id];
    case "task.stopped":
      return [`Task ${capitalize(entry.state)}`, entry.id, entry.reason];
    case "task.landed":
      return ["Task Completed", entry.id, entry.url ?? entry.commit.slice(0, 7)];
    default:
      return undefined;
  }
}
