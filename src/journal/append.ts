import fs from "node:fs";
import { dirname, join } from "node:path";
import { getErrorCode } from "../support/errors.js";
import type { Mask } from "../support/secrets.js";
import type { JournalEntry, JournalEvent } from "./events.js";
import { applyEvent } from "./reducer.js";
import { JournalReplayer } from "./replay.js";
import type { Batch } from "./state.js";
import { getJournalPath } from "./store.js";

/** The fields that hold free text. Masking an ID or a path would change what the journal means. */
const FREE_TEXT_FIELDS = new Set(["text", "reason", "feedback", "output", "title", "name", "verify"]);
/** The size of a file that is deleted when the disk is full, so that the journal can still record the pause. */
const RESERVE_BYTES = 256 * 1024;

/** Appends to a journal. Only the holder of the store's lock may use it. */
export class Journal {
  readonly batch: Batch;
  onDiskFull: () => void = () => {};
  private readonly fd: number;
  private readonly reserve: string;
  private size: number;

  constructor(
    store: string,
    id: string,
    private readonly mask: Mask,
  ) {
    const replay = new JournalReplayer(getJournalPath(store, id));
    this.batch = replay.advance();
    this.size = replay.tail.offset;
    // Removes a partial last line that a crash left.
    fs.truncateSync(replay.tail.file, this.size);
    this.fd = fs.openSync(replay.tail.file, "a");
    this.reserve = join(store, "reserve");
    if (!fs.existsSync(this.reserve)) fs.writeFileSync(this.reserve, Buffer.alloc(RESERVE_BYTES, 1));
  }

  /** Creates the file atomically, so that no reader sees a batch without tasks. */
  static create(store: string, id: string, mask: Mask, events: JournalEvent[]): Journal {
    const file = getJournalPath(store, id);
    fs.mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(`${file}.new`, events.map((event) => encodeEvent(event, mask)).join(""));
    fs.renameSync(`${file}.new`, file);
    return new Journal(store, id, mask);
  }

  append(event: JournalEvent): JournalEntry {
    const line = encodeEvent(event, this.mask);
    const hadSpace = this.write(line);
    const entry: JournalEntry = JSON.parse(line);
    applyEvent(this.batch, entry);
    if (!hadSpace) this.onDiskFull();
    return entry;
  }

  close(): void {
    fs.closeSync(this.fd);
  }

  [Symbol.dispose](): void {
    this.close();
  }

  private write(line: string): boolean {
    try {
      fs.writeFileSync(this.fd, line);
      this.size += Buffer.byteLength(line);
      return true;
    } catch (error) {
      fs.ftruncateSync(this.fd, this.size);
      if (getErrorCode(error) !== "ENOSPC" || !fs.existsSync(this.reserve)) throw error;
      fs.rmSync(this.reserve);
      this.write(line);
      return false;
    }
  }
}

const encodeEvent = (event: JournalEvent, mask: Mask): string =>
  `${JSON.stringify({ at: Date.now(), ...event }, (key, value) => (FREE_TEXT_FIELDS.has(key) && typeof value === "string" ? mask(value) : value))}\n`;
