import { statSync } from "node:fs";
import { findTask } from "../engine/batch/control-commands.js";
import { JournalReplayer } from "../journal/replay.js";
import { getJournalPath, getTranscriptPath, getVerifyLogPath, type TranscriptLine } from "../journal/store.js";
import { FileTailer } from "../journal/tail.js";
import { formatProgressLine } from "../reports/batch-text.js";
import type { BatchHandle } from "./find-batch.js";

export interface TaskLog {
  id: string;
  transcript: TranscriptLine[];
  /** The output of setup and verify. */
  verify: string;
  files: { transcript: string; verify: string };
}

/** An estimate that limits how much of a 64 MB log is read. */
const BYTES_PER_LINE = 20_000;
const MAX_VERIFY_LINES_WITH_TRANSCRIPT = 40;

/** Returns a line of text, with its time in epoch milliseconds, for each journal entry that is shown to the user. */
export function readBatchLog({ repo, batch }: BatchHandle): { at: number; text: string }[] {
  const lines: { at: number; text: string }[] = [];
  new JournalReplayer(getJournalPath(repo.store, batch.id)).advance((entry) => {
    const text = formatProgressLine(entry, batch);
    if (text) lines.push({ at: entry.at, text });
  });
  return lines;
}

export function readTaskLog(
  { repo, batch }: BatchHandle,
  taskId: string,
  maxLines: number,
  verifyOnly = false,
): TaskLog {
  const { id } = findTask(batch, taskId);
  const files = {
    transcript: getTranscriptPath(repo.store, batch.id, id),
    verify: getVerifyLogPath(repo.store, batch.id, id),
  };
  const transcript = verifyOnly ? [] : readLastLines(files.transcript, maxLines).flatMap(parseTranscriptLine);
  const verifyLineCount = verifyOnly ? maxLines : Math.min(maxLines, MAX_VERIFY_LINES_WITH_TRANSCRIPT);
  return { id, transcript, verify: readLastLines(files.verify, verifyLineCount).join("\n").trim(), files };
}

function readLastLines(file: string, maxLines: number): string[] {
  const size = statSync(file, { throwIfNoEntry: false })?.size;
  if (!size) return [];
  const tail = new FileTailer(file);
  tail.offset = Math.max(0, size - maxLines * BYTES_PER_LINE);
  return [...tail.lines()].slice(-maxLines);
}

/** Skips invalid JSON: the read may start in the middle of a line, and a crash may have truncated one. */
function parseTranscriptLine(line: string): TranscriptLine[] {
  try {
    return [JSON.parse(line)];
  } catch {
    return [];
  }
}
