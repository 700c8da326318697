import fs from "node:fs";
import { dirname } from "node:path";
import { type Mask, stringifyMasked } from "../support/secrets.js";
import { getTranscriptPath, getVerifyLogPath, type TranscriptLine } from "./store.js";

export const MAX_LOG_BYTES = 64 * 1024 * 1024;
const LIMIT_NOTICE = "This log has reached its limit of 64 MB. The rest is not kept.";

/** A task's transcript and verify log, with secrets masked. */
export class TaskLogs {
  private readonly sizes = new Map<string, number>();

  constructor(
    private readonly location: [store: string, batch: string, task: string],
    private readonly mask: Mask,
  ) {}

  transcribe(line: TranscriptLine): void {
    const notice: TranscriptLine = { at: line.at, role: line.role, type: "notice", text: LIMIT_NOTICE };
    this.append(
      getTranscriptPath(...this.location),
      () => `${stringifyMasked(line, this.mask)}\n`,
      () => `${JSON.stringify(notice)}\n`,
    );
  }

  output(text: string): void {
    this.append(
      getVerifyLogPath(...this.location),
      () => this.mask(text),
      () => `\n${LIMIT_NOTICE}\n`,
    );
  }

  /** Ignores write errors, such as a full disk, so that logging cannot fail the task. */
  private append(file: string, text: () => string, getLimitNotice: () => string): void {
    try {
      const size = this.sizes.get(file) ?? this.open(file);
      if (size >= MAX_LOG_BYTES) return;
      const bytes = Buffer.from(text());
      this.sizes.set(file, size + bytes.length);
      fs.appendFileSync(file, bytes);
      if (size + bytes.length >= MAX_LOG_BYTES) fs.appendFileSync(file, getLimitNotice());
    } catch {}
  }

  private open(file: string): number {
    // Not recursive: the batch's directory is missing only if the repository has been moved.
    if (!fs.existsSync(dirname(file))) fs.mkdirSync(dirname(file));
    const size = fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    this.sizes.set(file, size);
    return size;
  }
}
