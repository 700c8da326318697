import { findBatch } from "../../batch/find-batch.js";
import { readBatchLog, readTaskLog, type TaskLog } from "../../batch/logs.js";
import type { TranscriptLine } from "../../journal/store.js";
import { truncateText } from "../../support/text.js";
import type { CommandContext, CommandReply } from "../command.js";

export interface LogsArgs {
  id?: string;
  batch?: string;
  verify?: boolean;
  lines?: number;
}

export type LogsData = TaskLog | { batch: string; lines: string[] };

export async function handleLogsCommand(args: LogsArgs, context: CommandContext): Promise<CommandReply<LogsData>> {
  const { id, lines: maxLines = 200 } = args;
  const handle = await findBatch(context, { id, batch: args.batch });
  if (!id) {
    const lines = readBatchLog(handle)
      .slice(-maxLines)
      .map(({ at, text }) => `${formatTime(at)}  ${text}`);
    return { data: { batch: handle.batch.id, lines }, text: lines.join("\n") || "Nothing has happened yet." };
  }
  const log = readTaskLog(handle, id, maxLines, args.verify);
  const text = [...log.transcript.map(formatTranscriptLine), `\n${log.verify}`].join("\n").trim();
  return { data: log, text: text || `${log.id} has no log yet.` };
}

const formatTime = (timestamp: number): string => new Date(timestamp).toTimeString().slice(0, 8);

function formatTranscriptLine(line: TranscriptLine): string {
  const body = formatBody(line)
    .trimEnd()
    .replaceAll("\n", `\n${" ".repeat(20)}`);
  return `${formatTime(line.at)}  ${line.role.padEnd(8)}  ${body}`;
}

function formatBody(line: TranscriptLine): string {
  if (line.type === "tool") return `$ ${line.name} ${truncateText(line.input, 500)}`;
  if (line.type === "result") return truncateText(line.output, 1000);
  return line.type === "prompt" ? `> ${truncateText(line.text, 2000)}` : line.text;
}
