import type { VNode } from "preact";
import { useRef, useState } from "preact/hooks";
import { describeOutcome, getElapsedTime } from "../../src/journal/selectors.js";
import { type Batch, getTaskUsage, listTasks, type TaskRecord } from "../../src/journal/state.js";
import { formatUsage } from "../../src/support/amounts.js";
import { splitIntoChunks } from "../../src/support/arrays.js";
import { formatDuration } from "../../src/support/text.js";
import { Icon, TaskIcon } from "../components/icons.js";
import { LazyRender } from "../components/lazy-render.js";
import { memo } from "../components/memo.js";
import { Note, Section } from "../components/primitives.js";
import { useViewContext } from "../components/view-context.js";
import { useKeys } from "../data/keys.js";

const ROW_HEIGHT = 40;
const ROWS_PER_CHUNK = 25;

export function TaskList({ batch, now }: { batch: Batch; now: number }): VNode {
  const [filter, setFilter] = useState("");
  const inputRef = useRef<HTMLInputElement>(null);
  useKeys({ "/": () => inputRef.current?.focus() });
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const tasks = listTasks(batch).filter((task) =>
    words.every((word) => `${task.id} ${task.title} ${task.state}`.toLowerCase().includes(word)),
  );
  const search = (
    <label class="filter">
      <Icon name="search" />
      <input
        ref={inputRef}
        type="search"
        aria-label="Filter tasks"
        placeholder="Filter by ID, title or state"
        onInput={(event) => setFilter(event.currentTarget.value)}
      />
      <kbd>/</kbd>
    </label>
  );
  return (
    <Section title="Tasks" count={tasks.length} aside={search}>
      <div class="card rows">
        {splitIntoChunks(tasks, ROWS_PER_CHUNK).map((chunk, index) => (
          <LazyRender key={index} height={chunk.length * ROW_HEIGHT} eager={index === 0}>
            {() => <TaskRows tasks={chunk} batch={batch} now={now} />}
          </LazyRender>
        ))}
        {tasks.length === 0 && <Note>No task matches.</Note>}
      </div>
    </Section>
  );
}

export const TaskRows = ({ tasks, batch, now }: { tasks: TaskRecord[]; batch: Batch; now: number }): VNode => (
  <>
    {tasks.map((task) => (
      <Row key={task.id} task={task} outcome={describeOutcome(task, batch)} time={getElapsedTime(task, now)} />
    ))}
  </>
);

const Row = memo(
  ({ task, outcome, time }: { task: TaskRecord; outcome: string; time: number }): VNode => (
    <a class="row task-row" href={useViewContext().taskHref(task.id)} data-row>
      <TaskIcon task={task} />
      <span class="id clipped">{task.id}</span>
      <span class="named clipped">{task.title}</span>
      <span class="muted clipped wide-only">{outcome}</span>
      <span class="number">{time > 0 && formatDuration(time)}</span>
      <span class="number wide-only">{formatUsage(getTaskUsage(task))}</span>
    </a>
  ),
);
