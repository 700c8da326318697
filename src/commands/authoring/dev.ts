import { getReservationBranch } from "../../authoring/dev/branch.js";
import { loadProjectKnowledge } from "../../authoring/dev/brief.js";
import { loadDevBacklog } from "../../batch/dev/backlog.js";
import { type DevOutputMode, resolveOutputMode } from "../../batch/dev/output-mode.js";
import { prepareBrief } from "../../batch/dev/prepare-brief.js";
import { releaseTask } from "../../batch/dev/release-task.js";
import { type Reservation, releaseReservation } from "../../batch/dev/reservation.js";
import { listCandidateTasks, reserveNextTask } from "../../batch/dev/reserve-task.js";
import {
  assertCleanCheckout,
  createSiblingWorktree,
  type DevJob,
  runReservedTask,
} from "../../batch/dev/run-reserved-task.js";
import type { BatchOptions } from "../../batch/request.js";
import { readCheckout } from "../../batch/start/inputs.js";
import type { Repo } from "../../git/repo.js";
import { openProject } from "../../project/project.js";
import type { StatusData } from "../../reports/status-data.js";
import { InputError } from "../../support/errors.js";
import type { Task } from "../../tasks/task.js";
import { runBatch } from "../batch/launch.js";
import type { CommandContext, CommandReply, Dispatch } from "../command.js";
import {
  createNoReadyTaskReply,
  createPreviewReply,
  createReleaseReply,
  createTaskListReply,
  type DevTaskData,
  type ReleaseData,
  type TaskListData,
} from "./dev-replies.js";

interface Args extends BatchOptions, DevOutputMode {
  description?: string[];
  task?: string;
  list?: boolean;
  dryRun?: boolean;
  release?: boolean;
}

type DevRunData = Omit<StatusData, "branch"> & DevTaskData & { worktree?: string; integration?: object };
type DevData = TaskListData | ReleaseData | DevTaskData | DevRunData;

export async function handleDevCommand(
  args: Args,
  context: CommandContext,
  dispatch: Dispatch,
): Promise<CommandReply<DevData>> {
  const {
    description = [],
    task: selector,
    list,
    dryRun,
    release: shouldRelease,
    worktree,
    branch,
    ship,
    detach,
    ...options
  } = args;
  const request = description.join(" ").trim();
  if (request && selector !== undefined)
    throw new InputError(
      `Give either --task or a description. Quote a title of several words: --task "${selector} ${request}"`,
    );
  const mode = resolveOutputMode({ worktree, branch, ship, detach }, context);
  const project = await openProject(context);
  const checkout = await readCheckout(project);
  const devBacklog = await loadDevBacklog(project, args, request);
  if (devBacklog.reservations.origin === "unreachable")
    context.say("origin cannot be reached, so only claims known on this machine count.");
  if (list) return createTaskListReply(devBacklog);
  if (shouldRelease) {
    if (!devBacklog.selectedTask || dryRun)
      throw new InputError("--release takes --task or a description, and has no dry run.");
    return createReleaseReply(devBacklog.selectedTask, await releaseTask(devBacklog, devBacklog.selectedTask));
  }

  const knowledge = loadProjectKnowledge(project.repo.root, options);
  const job: DevJob = { project, options, context, request, research: !options.quick, knowledge };
  const [firstTask] = listCandidateTasks(devBacklog);
  if (!firstTask) return createNoReadyTaskReply(devBacklog);
  if (dryRun) {
    const { brief } = await prepareBrief(firstTask, { ...job, research: false });
    return createPreviewReply(firstTask, getReservationBranch(firstTask, devBacklog.reservations.isPrefixTaken), brief);
  }
  if (!options.allowDirty && !ship && !context.confirm) assertCleanCheckout(checkout, devBacklog);
  const reserved = await reserveNextTask(
    devBacklog,
    devBacklog.reservations.origin === "reached" && branch !== false,
    context.say,
  );
  if (!reserved) return createNoReadyTaskReply(await loadDevBacklog(project, args, request));
  try {
    return await runAndDeliver(reserved.task, reserved.reservation, job, mode, dispatch);
  } finally {
    reserved.reservation.unlock();
  }
}

async function runAndDeliver(
  task: Task,
  reservation: Reservation,
  job: DevJob,
  mode: DevOutputMode,
  dispatch: Dispatch,
): Promise<CommandReply<DevRunData>> {
  const { project, context } = job;
  const { branch } = reservation;
  const { result, brief } = await runReservedTask(task, reservation, job, mode, (request) =>
    runBatch(request, context, { detach: mode.detach }),
  );
  const reply = { ...result, data: { ...result.data, task: { id: task.id, title: task.title }, branch, brief } };
  if (reply.exitCode || mode.detach) return reply;
  if (mode.worktree) return deliverToWorktree(reply, project.repo, branch);
  if (mode.branch !== false) return reply;

  const integration = await dispatch<object>("integrate", { branch }, context);
  const data = { ...reply.data, integration: integration.data };
  if (integration.exitCode) return { ...integration, data, text: `${reply.text}\n${integration.text}` };
  await releaseReservation(project.repo, reservation);
  return { data, text: integration.text };
}

async function deliverToWorktree(
  { data, text }: CommandReply<DevRunData>,
  repo: Repo,
  branch: string,
): Promise<CommandReply<DevRunData>> {
  const { directory, isCreated } = await createSiblingWorktree(repo, branch);
  return isCreated
    ? { data: { ...data, worktree: directory }, text: `${text}\nIt is checked out in ${directory}.` }
    : { data, text: `${text}\n${directory} exists, so the branch is not checked out there.`, exitCode: 1 };
}
