import { MAX_LOG_BYTES } from "../../journal/logs.js";
import type { Mask } from "../../support/secrets.js";
import type { ReportItem } from "../protocol.js";

/** Temporal refuses a payload over 2 MB. In JSON, one character may take six bytes. */
export const [MAX_REPORT_BYTES, MAX_TEXT_LENGTH] = [400_000, 150_000];

/** A copy of `value` with secrets masked and strings truncated to MAX_TEXT_LENGTH. */
export const sanitizePayload = <T>(value: T, mask: Mask): T =>
  JSON.parse(JSON.stringify(value, (_key, item) => (typeof item === "string" ? truncateMiddle(mask(item)) : item)));

const truncateMiddle = (text: string): string =>
  text.length > MAX_TEXT_LENGTH
    ? `${text.slice(0, MAX_TEXT_LENGTH / 2)}\n[…]\n${text.slice(-MAX_TEXT_LENGTH / 2)}`
    : text;

/** Buffers a lane's unsent items, split to fit MAX_REPORT_BYTES. */
export class ReportBuffer {
  bytes = 0;
  private entries: { item: ReportItem; bytes: number }[] = [];
  private output = "";
  /** The batch truncates each log at MAX_LOG_BYTES, so further bytes are not sent. */
  private readonly remainingBytes = {
    line: MAX_LOG_BYTES + MAX_REPORT_BYTES,
    output: MAX_LOG_BYTES + MAX_REPORT_BYTES,
    event: Infinity,
  };

  constructor(private readonly mask: Mask) {}

  add(item: ReportItem): void {
    // Output is joined before it is masked, since a secret may come in two writes.
    if ("output" in item) this.output += this.remainingBytes.output > 0 ? item.output : "";
    if (!("output" in item) || this.output.length > MAX_REPORT_BYTES) this.flushOutput();
    if (!("output" in item)) this.push("line" in item ? "line" : "event", sanitizePayload(item, this.mask));
  }

  /** The oldest items, as many as fit one report. */
  takeBatch(): ReportItem[] {
    this.flushOutput();
    let [count, bytes] = [0, 0];
    for (const entry of this.entries) {
      if (count > 0 && bytes + entry.bytes > MAX_REPORT_BYTES) break;
      count++;
      bytes += entry.bytes;
    }
    this.bytes -= bytes;
    return this.entries.splice(0, count).map(({ item }) => item);
  }

  /** Drops all items except events if the buffer exceeds one report. Call it before the final report. */
  dropLogs(): void {
    this.flushOutput();
    if (this.bytes <= MAX_REPORT_BYTES) return;
    this.entries = this.entries.filter(({ item }) => "event" in item);
    this.bytes = this.entries.reduce((sum, { bytes }) => sum + bytes, 0);
  }

  /** An incomplete line may end in part of a secret, so it stays buffered unless `all` is set. */
  flushOutput({ all = false } = {}): void {
    const lineStart = this.output.lastIndexOf("\n") + 1;
    const end = all || this.output.length - lineStart > MAX_TEXT_LENGTH ? this.output.length : lineStart;
    const text = this.mask(this.output.slice(0, end));
    this.output = this.output.slice(end);
    for (let offset = 0; offset < text.length; offset += MAX_TEXT_LENGTH)
      this.push("output", { output: text.slice(offset, offset + MAX_TEXT_LENGTH) });
  }

  private push(kind: keyof ReportBuffer["remainingBytes"], item: ReportItem): void {
    if (this.remainingBytes[kind] <= 0) return;
    const bytes = Buffer.byteLength(JSON.stringify(item));
    this.remainingBytes[kind] -= bytes;
    this.bytes += bytes;
    this.entries.push({ item, bytes });
  }
}
