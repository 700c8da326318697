import { writeTodayFile } from "../../batch/write-today-file.js";
import { addNote } from "../../daily/notes.js";
import { openProject } from "../../project/project.js";
import { InputError } from "../../support/errors.js";
import { toSingleLine } from "../../support/text.js";
import type { CommandContext, CommandReply } from "../command.js";
import { formatDailyLocation } from "./daily-text.js";

export interface LogData {
  id: string;
  detail: string | null;
  file: string;
}

export async function handleLogCommand(
  { id, detail }: { id: string; detail?: string },
  context: CommandContext,
): Promise<CommandReply<LogData>> {
  const subject = toSingleLine(id);
  if (!subject) throw new InputError("Name a task or an event to log.");
  const project = await openProject(context);
  addNote(project.repo.store, { type: "log", subject, text: detail });
  const daily = await writeTodayFile(project);
  // `orch log ID` without --detail may be a typo for `orch logs ID`.
  const hint =
    !detail && daily.rows.some((row) => row.id === subject) ? ` For its transcript: orch logs ${subject}` : "";
  return {
    data: { id: subject, detail: detail ?? null, file: daily.file },
    text: `Logged ${subject}.${hint}\n${formatDailyLocation(daily)}`,
  };
}
