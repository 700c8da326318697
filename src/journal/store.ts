import { existsSync } from "node:fs";
import { join } from "node:path";
import { listDirectory } from "../support/files.js";

/** The paths under a repository's store, which is the `orch` directory in its git directory. */
export const getBatchesDirectory = (store: string): string => join(store, "batches");
export const getBatchDirectory = (store: string, batch: string): string => join(getBatchesDirectory(store), batch);
export const getJournalPath = (store: string, batch: string): string =>
  join(getBatchDirectory(store, batch), "journal.jsonl");

/** One `TranscriptLine` a line. */
export const getTranscriptPath = (store: string, batch: string, task: string): string =>
  join(getBatchDirectory(store, batch), "logs", `${task}.jsonl`);

/** The output of every setup and verify run for the task, as plain text. */
export const getVerifyLogPath = (store: string, batch: string, task: string): string =>
  join(getBatchDirectory(store, batch), "logs", `${task}.verify.log`);

/** Oldest first: an id begins with the batch's UTC start time. */
export const listBatchIds = (store: string): string[] =>
  listDirectory(getBatchesDirectory(store))
    .filter((id) => existsSync(getJournalPath(store, id)))
    .sort();

/** A line of a task's transcript: who spoke, and what they did. */
export type TranscriptLine = { at: number; role: string } & (
  | { type: "prompt" | "text" | "notice"; text: string }
  | { type: "tool"; id: string; name: string; input: string }
  | { type: "result"; id: string; output: string; failed: boolean }
);
