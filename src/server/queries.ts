import { type BatchHandle, listBatchLocations } from "../batch/find-batch.js";
import { readTaskFile, type TaskHandle } from "../batch/repository-view.js";
import { readSelectedBatch } from "../batch/select-batch.js";
import { readBatch } from "../journal/read.js";
import { countTasksByState } from "../journal/selectors.js";
import type { Batch } from "../journal/state.js";
import { getTranscriptPath, getVerifyLogPath, type TranscriptLine } from "../journal/store.js";
import { formatBranch } from "../reports/landing.js";
import type { Backlog, BacklogTask, BatchSummary, GraphLayout, LogPage } from "../reports/view-model.js";
import { formatProblem, InputError, isError, type Problem } from "../support/errors.js";
import { createEnvironmentMask } from "../support/secrets.js";
import { stripControlCharacters } from "../support/text.js";
import { readLogPage } from "./log-pages.js";
import type { ServerContext } from "./server-context.js";

const TASK_FILES = ["PROMPT.md", "STATUS.md"];
const MAX_DIFF_LENGTH = 2_000_000;

type Query = (context: ServerContext, params: URLSearchParams) => unknown;

/** The handlers of /api/NAME, by NAME. */
export const QUERY_HANDLERS = new Map<string, Query>(
  Object.entries({
    batches: listBatches,
    backlog: getBacklog,
    graph: getGraph,
    file: getTaskFile,
    diff: getDiff,
    transcript: getTranscript,
    verify: getVerifyLog,
  }),
);

function listBatches({ repo }: ServerContext): BatchSummary[] {
  return listBatchLocations(repo)
    .flatMap((location) => tryReadBatch(location.repo.store, location.id) ?? [])
    .map((batch) => {
      const { id, state, startedAt, updatedAt, spend, order, integrated } = batch;
      const totals = { tasks: order.length, counts: countTasksByState(batch), integrated: integrated !== undefined };
      return { id, state, branch: formatBranch(batch), startedAt, updatedAt, spend, ...totals };
    });
}

/** Returns undefined for a corrupt journal, so that the other batches are still listed. */
function tryReadBatch(store: string, id: string): Batch | undefined {
  try {
    return readBatch(store, id);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

async function getBacklog(context: ServerContext): Promise<Backlog> {
  type Listing = { tasks: (BacklogTask & { state: string; archived?: boolean })[]; problems: Problem[] };
  const { data } = await context.runCommand<Listing>("list", {});
  const open = data.tasks.filter(({ state, archived }) => state !== "done" && state !== "skipped" && !archived);
  return {
    tasks: open.map(({ id, title }) => ({ id, title })),
    problems: data.problems.filter(isError).map(formatProblem),
  };
}

async function getGraph(context: ServerContext, params: URLSearchParams): Promise<GraphLayout> {
  return (await import("../reports/graph.js")).layoutGraph(findRequestedBatch(context, params).batch);
}

async function getTaskFile(context: ServerContext, params: URLSearchParams): Promise<{ text?: string }> {
  const name = params.get("name") ?? "";
  if (!TASK_FILES.includes(name)) throw new InputError(`A task's files are ${TASK_FILES.join(" and ")}.`);
  const text = await readTaskFile(findRequestedTask(context, params), name);
  return { text: text && sanitizeText(context, text) };
}

async function getDiff(context: ServerContext, params: URLSearchParams): Promise<{ diff: string; cut: boolean }> {
  const { batch, task } = findRequestedTask(context, params);
  if (!task.commit && !task.checkpoint) return { diff: "", cut: false };
  const { data } = await context.runCommand<{ diff: string }>("diff", { id: task.id, batch: batch.id });
  return { diff: sanitizeText(context, data.diff.slice(0, MAX_DIFF_LENGTH)), cut: data.diff.length > MAX_DIFF_LENGTH };
}

function getTranscript(context: ServerContext, params: URLSearchParams): LogPage<TranscriptLine> {
  const { from, to, more, lines } = getLogPage(context, params, getTranscriptPath);
  return { from, to, more, lines: lines.filter(Boolean).map(parseTranscriptLine) };
}

function parseTranscriptLine(line: string): TranscriptLine {
  try {
    return JSON.parse(line, (_key, value) => (typeof value === "string" ? stripControlCharacters(value) : value));
  } catch {
    return { at: 0, role: "", type: "notice", text: "A line here is damaged, or too long to show." };
  }
}

function getVerifyLog(context: ServerContext, params: URLSearchParams): LogPage<string> {
  const page = getLogPage(context, params, getVerifyLogPath);
  return {
    ...page,
    lines: page.lines.map(stripControlCharacters),
    unfinished: stripControlCharacters(page.unfinished ?? ""),
  };
}

function getLogPage(
  context: ServerContext,
  params: URLSearchParams,
  getLogPath: typeof getTranscriptPath,
): LogPage<string> {
  const parseOffset = (name: string): number | undefined => {
    const value = params.get(name);
    if (value !== null && !/^\d{1,15}$/.test(value)) throw new InputError(`"${name}" must be a number of bytes.`);
    return value === null ? undefined : Number(value);
  };
  const { repo, batch, task } = findRequestedTask(context, params);
  return readLogPage(getLogPath(repo.store, batch.id, task.id), {
    after: parseOffset("after"),
    before: parseOffset("before"),
  });
}

/** Prefers the feed's cached batch, because an open task panel sends many requests a second. */
function findRequestedBatch({ repo, latestFeed }: ServerContext, params: URLSearchParams): BatchHandle {
  const [id, cached] = [params.get("batch") ?? undefined, latestFeed.found()];
  return cached && cached.batch.id === id ? cached : readSelectedBatch(repo, id);
}

function findRequestedTask(context: ServerContext, params: URLSearchParams): TaskHandle {
  const { repo, batch } = findRequestedBatch(context, params);
  const task = batch.tasks[params.get("task") ?? ""];
  if (!task) throw new InputError(`Batch ${batch.id} has no task "${params.get("task") ?? ""}".`);
  return { repo, batch, task };
}

/** Logs and the journal are masked as they are written. What comes from git is not. */
const sanitizeText = ({ env }: ServerContext, text: string): string =>
  stripControlCharacters(createEnvironmentMask(env)(text));
