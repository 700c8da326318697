import type { JournalEntry, TaskDescriptor, TaskEvent } from "./events.js";
import { deriveLandingKind, deriveTakenOver } from "./legacy.js";
import { addUsage, type Batch, createEmptyUsage, isActive, listTasks, type TaskRecord } from "./state.js";

/**
 * The state after `entry`. It depends on nothing but its arguments, and updates `batch` in place, because copying
 * would make a long journal quadratic.
 */
export function applyEvent(batch: Batch | undefined, entry: JournalEntry): Batch {
  if (entry.type === "batch.started") {
    const { type: _type, version: _version, at, ...fields } = entry;
    const empty = { order: [], tasks: Object.create(null), spend: createEmptyUsage(), notices: [] };
    const landing = entry.landing ?? deriveLandingKind(entry.branch);
    return { ...fields, ...empty, landing, state: "running", startedAt: at, updatedAt: at };
  }
  if (!batch) throw new Error("the journal does not begin with the start of a batch");
  switch (entry.type) {
    case "batch.resumed":
      Object.assign(batch, { state: "running", pause: undefined, lanes: entry.lanes, verify: entry.verify });
      break;
    case "batch.resized":
      batch.lanes = entry.lanes;
      break;
    case "batch.paused":
      batch.state = "paused";
      batch.pause = { cause: entry.cause, reason: entry.reason, until: entry.until };
      break;
    case "batch.ended":
      Object.assign(batch, { state: entry.state, pause: undefined });
      break;
    case "batch.integrated":
      batch.integrated = { commit: entry.commit, into: entry.into };
      break;
    case "batch.reported":
      batch.reported = true;
      break;
    case "tasks.added":
      for (const brief of entry.tasks) addTask(batch, brief);
      break;
    case "notice":
      batch.notices.push({ at: entry.at, text: entry.text, id: entry.id });
      break;
    default: {
      const task = batch.tasks[entry.id];
      if (task) applyToTask(batch, task, entry);
    }
  }
  batch.updatedAt = entry.at;
  return batch;
}

export const reduceJournal = (entries: readonly JournalEntry[]): Batch | undefined =>
  entries.reduce<Batch | undefined>(applyEvent, undefined);

/** The state of `batch` when its process has exited. It is `interrupted` unless it had ended or fully paused. */
export function markInterrupted(batch: Batch): Batch {
  const active = listTasks(batch).filter(isActive);
  const isStopped = batch.state !== "running" && batch.pause?.until === undefined && active.length === 0;
  if (isStopped) return batch;
  const tasks = Object.assign(Object.create(null), batch.tasks);
  for (const task of active) {
    const stopped: TaskRecord = { ...structuredClone(task), state: "waiting", reason: "interrupted" };
    leaveLane(stopped, batch.updatedAt);
    tasks[task.id] = stopped;
  }
  return { ...batch, state: "interrupted", pause: undefined, tasks };
}

function addTask(batch: Batch, brief: TaskDescriptor): void {
  const known = batch.tasks[brief.id];
  if (!known) batch.order.push(brief.id);
  batch.tasks[brief.id] = {
    ...(known ?? {
      state: "waiting",
      reason: null,
      attempt: 1,
      freshSince: 1,
      waived: [],
      iterations: 0,
      unfinished: 0,
      fruitless: 0,
      reworks: {},
      messages: [],
      spans: [],
      steps: [],
      reviews: [],
      merges: [],
      spend: {},
    }),
    ...brief,
  };
}

function applyToTask(batch: Batch, task: TaskRecord, entry: TaskEvent & { at: number }): void {
  switch (entry.type) {
    case "task.started":
      leaveLane(task, entry.at);
      Object.assign(task, {
        state: "running",
        reason: null,
        gate: undefined,
        takenOver: undefined,
        lane: entry.lane,
        machine: entry.machine,
      });
      break;
    case "task.phase":
      endSpan(task, entry.at);
      task.phase = entry.phase;
      task.state = ["verify", "merge", "queue"].includes(entry.phase) ? "landing" : "running";
      if (task.state === "landing") task.feedback = undefined;
      task.spans.push({ phase: entry.phase, lane: task.lane ?? 0, from: entry.at });
      break;
    case "task.iteration":
      task.iterations++;
      break;
    case "task.unfinished":
      task.unfinished++;
      task.fruitless = entry.progressed ? 0 : task.fruitless + 1;
      break;
    case "task.progress":
      task.steps = entry.steps;
      break;
    case "task.checkpoint":
      task.checkpoint = { commit: entry.commit, base: entry.base };
      break;
    case "task.reviewed":
      task.reviews.push(entry.review);
      break;
    case "task.verified":
      task.verify = entry.verify;
      break;
    case "task.merged":
      task.merges.push({ files: entry.files, by: entry.by, resolved: entry.resolved });
      break;
    case "task.spent":
      task.spend[entry.role] = addUsage(task.spend[entry.role] ?? createEmptyUsage(), entry.spend);
      batch.spend = addUsage(batch.spend, entry.spend);
      break;
    case "task.rework":
      task.reworks[entry.gate] = (task.reworks[entry.gate] ?? 0) + 1;
      task.feedback = entry.feedback;
      break;
    case "task.message":
      task.messages.push(entry.text);
      break;
    case "task.heard":
      task.messages = task.messages.slice(entry.count);
      break;
    case "task.stopped":
      leaveLane(task, entry.at);
      Object.assign(task, { state: entry.state, reason: entry.reason, gate: entry.gate, marked: entry.marked });
      task.takenOver = (entry.takenOver ?? deriveTakenOver(entry)) || undefined;
      break;
    case "task.retried":
      Object.assign(task, { state: "waiting", reason: null, gate: undefined, takenOver: undefined });
      task.waived = entry.waive ? [...task.waived, entry.waive] : [];
      Object.assign(task, { attempt: task.attempt + 1, iterations: 0, unfinished: 0, fruitless: 0, reworks: {} });
      if (entry.returned) task.feedback = undefined;
      if (entry.fresh)
        Object.assign(task, {
          freshSince: task.attempt,
          checkpoint: undefined,
          feedback: undefined,
          steps: [],
          reviews: [],
        });
      break;
    case "task.landed":
      leaveLane(task, entry.at);
      Object.assign(task, {
        state: "done",
        reason: null,
        gate: undefined,
        takenOver: undefined,
        commit: entry.commit,
        url: entry.url,
      });
      task.verify = { milliseconds: 0, ...task.verify, result: entry.verify };
      Object.assign(batch, { integrated: undefined, reported: undefined });
      break;
  }
}

function endSpan(task: TaskRecord, at: number): void {
  const last = task.spans.at(-1);
  if (last) last.to ??= at;
}

function leaveLane(task: TaskRecord, at: number): void {
  endSpan(task, at);
  task.lane = undefined;
  task.phase = undefined;
}
