import { appendFileSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { readText } from "../support/files.js";

export const DAILY_STATUSES = ["pending", "running", "completed", "failed"] as const;
export type DailyStatus = (typeof DAILY_STATUSES)[number];

/** The options saved by `orch init-daily`. */
export interface DailySettings {
  /** Absolute. */
  dir?: string;
  source?: string;
  tag?: string;
}

/** Daily backlog events that neither the tasks nor a batch's journal record. */
export type NoteEvent =
  | { type: "settings"; settings: DailySettings }
  /** A day's file was written, with these tasks on it for the first time. */
  | { type: "listed"; ids: string[] }
  /** `name` is the requested ID, if the source assigned another one. */
  | { type: "added"; id: string; name?: string }
  | { type: "status"; id: string; status: DailyStatus; text?: string }
  | { type: "log"; subject: string; text?: string };

export type DailyLogEntry = NoteEvent & { at: number };

export const getDefaultDailyDirectory = (store: string): string => join(store, "daily");
const getNotesFile = (store: string): string => join(getDefaultDailyDirectory(store), "notes.jsonl");

/** A single append is safe under concurrency. The leading newline terminates a line that a crash truncated. */
export function addNote(store: string, event: NoteEvent, at = Date.now()): void {
  mkdirSync(getDefaultDailyDirectory(store), { recursive: true });
  appendFileSync(getNotesFile(store), `\n${JSON.stringify({ at, ...event })}`);
}

export function readNotes(store: string): DailyLogEntry[] {
  return (readText(getNotesFile(store)) ?? "").split("\n").flatMap((line) => {
    try {
      const note: DailyLogEntry | null = JSON.parse(line);
      return typeof note?.at === "number" ? note : [];
    } catch {
      return [];
    }
  });
}

export const getSettings = (notes: readonly DailyLogEntry[]): DailySettings =>
  notes.findLast((note) => note.type === "settings")?.settings ?? {};
