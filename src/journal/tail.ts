import { closeSync, openSync, readSync } from "node:fs";

const CHUNK = 1 << 20;
const NEWLINE = 10;

/** Reads a growing file by whole lines. A last line without a newline is incomplete, and is not returned. */
export class FileTailer {
  /** The bytes read so far. */
  offset = 0;

  constructor(readonly file: string) {}

  *lines(): Generator<string> {
    const fd = openSync(this.file, "r");
    try {
      for (let size = CHUNK; ;) {
        const buffer = Buffer.allocUnsafe(size);
        const length = readSync(fd, buffer, 0, size, this.offset);
        const end = buffer.subarray(0, length).lastIndexOf(NEWLINE);
        if (end >= 0) {
          this.offset += end + 1;
          yield* buffer.toString("utf8", 0, end).split("\n");
        } else size *= 2;
        if (length < buffer.length) return;
      }
    } finally {
      closeSync(fd);
    }
  }
}
