import { InputError } from "../support/errors.js";
import { JOURNAL_VERSION, type JournalEntry } from "./events.js";
import { applyEvent } from "./reducer.js";
import type { Batch } from "./state.js";
import { FileTailer } from "./tail.js";

/** Reduces a journal file to its state, incrementally as the file grows. */
export class JournalReplayer {
  batch: Batch | undefined;
  readonly tail: FileTailer;
  private line = 0;

  constructor(file: string) {
    this.tail = new FileTailer(file);
  }

  /** Applies the entries that are new since the last call. */
  advance(onEntry?: (entry: JournalEntry) => void): Batch {
    for (const text of this.tail.lines()) {
      this.line++;
      if (!text.trim()) continue;
      const entry = this.parse(text);
      this.batch = applyEvent(this.batch, entry);
      onEntry?.(entry);
    }
    if (!this.batch)
      throw this.createError("The journal is empty.", "Remove its directory. The batch's work is under refs/orch/.");
    return this.batch;
  }

  private parse(text: string): JournalEntry {
    let entry: JournalEntry | undefined;
    try {
      entry = JSON.parse(text);
    } catch {}
    if (typeof entry?.type !== "string" || (!this.batch && entry.type !== "batch.started")) {
      throw this.createError(
        "This line of the journal is damaged.",
        "Remove the line. Saved work is under refs/orch/, and is not affected.",
      );
    }
    if (entry.type === "batch.started" && entry.version > JOURNAL_VERSION) {
      throw this.createError(
        `The journal has format ${entry.version}, and this Orchard reads up to ${JOURNAL_VERSION}.`,
        "Upgrade pi-orchard.",
      );
    }
    return entry;
  }

  private createError(message: string, remedy: string): InputError {
    return new InputError([{ file: this.tail.file, line: Math.max(1, this.line), message, remedy, severity: "error" }]);
  }
}
