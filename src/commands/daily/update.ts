import { readBacklogState } from "../../batch/backlog-state.js";
import { writeTodayFile } from "../../batch/write-today-file.js";
import { requireTask } from "../../daily/find-task.js";
import type { DailyStatus } from "../../daily/notes.js";
import { loadDailyBacklog, resolveSourceChoice } from "../../daily/source-choice.js";
import { parseStatus, updateTaskStatus } from "../../daily/update-status.js";
import { readBatch } from "../../journal/read.js";
import { needsUserAction } from "../../journal/state.js";
import type { SourceChoice } from "../../project/backlog.js";
import { openProject } from "../../project/project.js";
import type { CommandContext, CommandReply } from "../command.js";
import { formatDailyLocation } from "./daily-text.js";

interface UpdateArgs extends SourceChoice {
  id: string;
  status: string;
  notes?: string;
}

export interface UpdateData {
  id: string;
  status: DailyStatus;
  file: string;
}

export async function handleUpdateCommand(
  args: UpdateArgs,
  context: CommandContext,
): Promise<CommandReply<UpdateData>> {
  const status = parseStatus(args.status);
  const project = await openProject(context);
  const backlog = await loadDailyBacklog(project, args);
  const task = requireTask(project, backlog, args.id);
  const { landed } = await readBacklogState({ ...resolveSourceChoice(project, args), showOnly: true }, context);
  const batch = readBatch(project.repo.store);
  await updateTaskStatus(project, backlog.source, { task, status, notes: args.notes }, { batch, landed });
  const daily = await writeTodayFile(project, args);
  const record = batch?.tasks[task.id];
  const retry =
    status === "pending" && record && needsUserAction(record) ? [`To run it again: orch retry ${task.id}`] : [];
  return {
    data: { id: task.id, status, file: daily.file },
    text: [`${task.id} is ${status}.`, ...retry, formatDailyLocation(daily)].join("\n"),
  };
}
