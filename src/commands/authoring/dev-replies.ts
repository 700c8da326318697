import type { DevBacklog } from "../../batch/dev/backlog.js";
import type { ReleaseResult } from "../../batch/dev/release-task.js";
import { formatColumns, toSingleLine, truncateToWidth } from "../../support/text.js";
import type { Task } from "../../tasks/task.js";
import type { CommandReply } from "../command.js";

export interface TaskListData {
  tasks: { id: string; title: string; ready: boolean; reason: string | null }[];
}

export interface ReleaseData {
  id: string;
  released: string[];
}

export interface DevTaskData {
  task: Pick<Task, "id" | "title">;
  branch: string;
  brief?: string;
}

export function createTaskListReply({ availability, tasks }: DevBacklog): CommandReply<TaskListData> {
  const rows = availability.map(({ task, blockedReason }) => [
    task.id,
    truncateToWidth(task.title, 50),
    task.priority,
    truncateToWidth(toSingleLine(blockedReason ?? "ready"), 120),
  ]);
  const emptyText =
    tasks.length > 0
      ? "Every task is done."
      : 'There are no tasks. Plan some with orch create-tasks, or describe one: orch dev "Fix the footer"';
  return {
    data: {
      tasks: availability.map(({ task: { id, title }, blockedReason }) => ({
        id,
        title,
        ready: !blockedReason,
        reason: blockedReason ?? null,
      })),
    },
    text: formatColumns(rows) || emptyText,
  };
}

export function createNoReadyTaskReply(devBacklog: DevBacklog): CommandReply<TaskListData> {
  const reply = createTaskListReply(devBacklog);
  return devBacklog.availability.length === 0
    ? reply
    : { ...reply, text: `No task is ready.\n${reply.text}`, exitCode: 1 };
}

export function createReleaseReply({ id }: Task, { released, kept }: ReleaseResult): CommandReply<ReleaseData> {
  const lines = [...released.map((branch) => `Released ${branch}.`), ...kept];
  return {
    data: { id, released },
    text: lines.join("\n") || `Nobody has claimed ${id}.`,
    exitCode: kept.length > 0 ? 1 : 0,
  };
}

export function createPreviewReply({ id, title }: Task, branch: string, brief?: string): CommandReply<DevTaskData> {
  const text = [`Would take ${id} (${title}) on ${branch}.`, brief].filter(Boolean).join("\n\n");
  return { data: { task: { id, title }, branch, brief }, text };
}
