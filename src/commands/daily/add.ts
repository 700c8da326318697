import { quote } from "shell-quote";
import { writeTodayFile } from "../../batch/write-today-file.js";
import { type AddTaskOptions, addTask, validateAddOptions } from "../../daily/add-task.js";
import { resolveSourceChoice } from "../../daily/source-choice.js";
import { readBatch } from "../../journal/read.js";
import type { SourceChoice } from "../../project/backlog.js";
import { openProject, type Project } from "../../project/project.js";
import { getErrorMessage } from "../../support/errors.js";
import type { CommandContext, CommandReply, Dispatch } from "../command.js";
import { formatDailyLocation } from "./daily-text.js";

export interface AddData {
  id: string;
  dependsOn: string[];
  complexity?: number;
  /** Whether a running batch took the task. */
  joined: boolean;
  /** Today's file. */
  file: string;
}

export async function handleAddCommand(
  args: AddTaskOptions,
  context: CommandContext,
  dispatch: Dispatch,
): Promise<CommandReply<AddData>> {
  validateAddOptions(args);
  const project = await openProject(context);
  const { id, url, renamedBy, dependsOn, complexity } = await addTask(project, args);
  const { joined, message } = await joinBatch(project, id, args, context, dispatch);
  const daily = await writeTodayFile(project, args);
  const label = renamedBy ? `${args.id} as ${renamedBy} task ${id}` : id;
  return {
    data: { id, dependsOn, complexity, joined, file: daily.file },
    text: [`Added ${label}${url ? `: ${url}` : "."}`, message, formatDailyLocation(daily)].join("\n"),
  };
}

/** Adds the task `id` to the running batch, if any. A rejection is no error, because the task is already created. */
async function joinBatch(
  project: Project,
  id: string,
  args: SourceChoice,
  context: CommandContext,
  dispatch: Dispatch,
): Promise<{ joined: boolean; message: string }> {
  const choice = resolveSourceChoice(project, args);
  if (readBatch(project.repo.store)?.state !== "running") {
    const flags = Object.entries(choice).flatMap(([name, value]) => [`--${name}`, value]);
    return { joined: false, message: `To run it: ${quote(["orch", "run", id, ...flags])}` };
  }
  try {
    const reply = await dispatch("run", { targets: [id], detach: true, ...choice }, context);
    return { joined: readBatch(project.repo.store)?.tasks[id] !== undefined, message: reply.text };
  } catch (error) {
    return { joined: false, message: `The running batch did not take it: ${getErrorMessage(error)}` };
  }
}
