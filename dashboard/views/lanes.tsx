import type { VNode } from "preact";
import { countCheckboxes, describeActivity, getElapsedTime, listActiveTasks } from "../../src/journal/selectors.js";
import type { Batch, TaskRecord } from "../../src/journal/state.js";
import { formatDuration } from "../../src/support/text.js";
import { getProgressRatio } from "../components/icons.js";
import { Meter, Section } from "../components/primitives.js";
import { useViewContext } from "../components/view-context.js";

const MAX_IDLE_LANES_SHOWN = 8;

/** What each lane is doing now. */
export function Lanes({ batch, now }: { batch: Batch; now: number }): VNode | null {
  const active = listActiveTasks(batch);
  if (active.length === 0 && batch.state !== "running") return null;
  // An idle lane keeps its index, so the layout does not shift when tasks start and end.
  const cards = Array.from(
    { length: Math.min(batch.lanes, batch.order.length, MAX_IDLE_LANES_SHOWN) },
    (_card, index) => <div key={index} class="card lane free">{`Lane ${index + 1} is free`}</div>,
  );
  for (const task of active) cards[(task.lane ?? 1) - 1] = <Lane key={task.id} task={task} now={now} />;
  return (
    <Section title="Lanes" aside={<span class="muted">{`${active.length} of ${batch.lanes} busy`}</span>}>
      <div class="lanes">{cards}</div>
    </Section>
  );
}

function Lane({ task, now }: { task: TaskRecord; now: number }): VNode {
  const { ticked, boxes } = countCheckboxes(task);
  return (
    <a class={`card lane ${task.phase ?? "setup"}`} href={useViewContext().taskHref(task.id)} data-row>
      <span class="spread">
        <span class="id">{task.id}</span>
        <span class="faint">{`${task.machine ?? `Lane ${task.lane}`} · ${formatDuration(getElapsedTime(task, now))}`}</span>
      </span>
      <span class="named clipped">{task.title}</span>
      <Meter ratio={getProgressRatio(task)} />
      <span class="spread">
        <span class="clipped muted">{describeActivity(task)}</span>
        <span class="faint boxes">{boxes > 0 && `${ticked}/${boxes}`}</span>
      </span>
    </a>
  );
}
