import type { UsageTotals } from "../journal/events.js";
import { type Batch, listTasks, type TaskRecord } from "../journal/state.js";
import { buildOrderGraph } from "../plan/graph.js";
import { computeWaves } from "../plan/waves.js";
import { formatBranch } from "./landing.js";
import type { StatusData, TaskStatus, UsageStatus } from "./status-types.js";

export type { StatusData };

/** Copies each field by name, so that a field added to the journal's state does not become public by accident. */
export function createStatusData(batch: Batch | undefined): StatusData {
  if (!batch) return { state: null, branch: null, tasks: [], waves: [] };
  const { pause, integrated } = batch;
  return {
    id: batch.id,
    state: batch.state,
    branch: formatBranch(batch),
    workingBranch: batch.workingBranch,
    checkout: batch.checkout,
    backlog: batch.backlog,
    base: batch.base,
    lanes: batch.lanes,
    verify: batch.verify,
    startedAt: batch.startedAt,
    updatedAt: batch.updatedAt,
    pause: pause && { cause: pause.cause, reason: pause.reason, until: pause.until },
    integrated: integrated && { commit: integrated.commit, into: integrated.into },
    reported: batch.reported,
    spend: createUsageStatus(batch.spend),
    notices: batch.notices.map(({ at, text, id }) => ({ at, text, id })),
    tasks: listTasks(batch).map(createTaskStatus),
    waves: getBatchWaves(batch),
  };
}

function createTaskStatus(task: TaskRecord): TaskStatus {
  const { checkpoint, verify } = task;
  return {
    id: task.id,
    title: task.title,
    dir: task.dir,
    size: task.size,
    dependsOn: task.dependsOn,
    after: task.after,
    estimate: task.estimate,
    state: task.state,
    reason: task.reason,
    gate: task.gate,
    marked: task.marked,
    waived: task.waived,
    attempt: task.attempt,
    freshSince: task.freshSince,
    iterations: task.iterations,
    unfinished: task.unfinished,
    fruitless: task.fruitless,
    reworks: task.reworks,
    feedback: task.feedback,
    messages: task.messages,
    lane: task.lane,
    machine: task.machine,
    phase: task.phase,
    spans: task.spans.map(({ phase, lane, from, to }) => ({ phase, lane, from, to })),
    steps: task.steps.map(({ name, ticked, boxes }) => ({ name, ticked, boxes })),
    checkpoint: checkpoint && { commit: checkpoint.commit, base: checkpoint.base },
    reviews: task.reviews.map(({ type, step, verdict, file, text, covers }) => ({
      type,
      step,
      verdict,
      file,
      text,
      covers,
    })),
    verify: verify && { result: verify.result, milliseconds: verify.milliseconds, output: verify.output },
    merges: task.merges.map(({ files, by, resolved }) => ({ files, by, resolved })),
    spend: Object.fromEntries(Object.entries(task.spend).map(([role, spend]) => [role, createUsageStatus(spend)])),
    commit: task.commit,
    url: task.url,
  };
}

const createUsageStatus = ({ input, cached, output, cost }: UsageTotals): UsageStatus => ({
  input,
  cached,
  output,
  cost,
});

export function getBatchWaves(batch: Batch): string[][] {
  const tasks = listTasks(batch).map(({ id, dependsOn, after }) => ({
    id,
    dependencies: [...dependsOn.map((id) => ({ id, soft: false })), ...after.map((id) => ({ id, soft: true }))],
  }));
  return computeWaves(buildOrderGraph(tasks));
}
