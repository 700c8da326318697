import type { CommandContext } from "../../src/commands/command.js";
import { invokeCommand } from "../../src/commands/invoke.js";
import { readBatch } from "../../src/journal/read.js";
import { listRequiredActions } from "../../src/journal/selectors.js";
import { findStoreDirectory } from "../../src/project/pi-host.js";
import { formatCount, formatList, toSingleLine, truncateText } from "../../src/support/text.js";
import { formatBatchState, getNextCommand } from "./notifications.js";

export interface Overview {
  text: string;
  /** Commands, the likeliest first. */
  steps: string[];
}

export async function getOverview(context: CommandContext): Promise<Overview> {
  const batch = readBatch(await findStoreDirectory(context.cwd));
  const next = batch && getNextCommand(batch);
  if (batch?.state === "running" || batch?.pause?.until) {
    return { text: formatBatchState(batch), steps: ["orch status", next ?? "orch pause"] };
  }
  if (!batch || !next) return getBacklogOverview(context);
  const needs = listRequiredActions(batch)
    .slice(0, 5)
    .map(({ id, reason }) => `  ${id ? `${id}: ` : ""}${truncateText(toSingleLine(reason), 200)}`);
  return { text: [formatBatchState(batch), ...needs].join("\n"), steps: [next, "orch status"] };
}

async function getBacklogOverview(context: CommandContext): Promise<Overview> {
  const { tasks } = (await invokeCommand<{ tasks: { id: string; state: string }[] }>("list", {}, context)).data;
  const open = tasks.filter(({ state }) => state !== "done").map(({ id }) => id);
  if (open.length > 0)
    return {
      text: `${formatCount(open.length, "task")} to do: ${formatList(open)}.`,
      steps: ["orch run all", "orch plan all"],
    };
  if (tasks.length > 0) return { text: "Every task is done.", steps: ["orch new --help", "orch create-tasks --help"] };
  return { text: "There are no tasks here yet.", steps: ["orch init", "orch create-tasks --help"] };
}
