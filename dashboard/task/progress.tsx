import type { VNode } from "preact";
import { Markdown } from "../components/markdown.js";
import { Note, Section } from "../components/primitives.js";
import { useQuery } from "../data/api.js";
import type { TaskProps } from "./props.js";
import { Steps, TaskProperties, UsageTable } from "./records.js";

export const Progress = (props: TaskProps): VNode => (
  <div class="scroller">
    <TaskProperties {...props} />
    <Steps task={props.task} />
    <UsageTable task={props.task} />
    <Section title="STATUS.md">
      <div class="card padded">
        <TaskFile {...props} name="STATUS.md" />
      </div>
    </Section>
  </div>
);

export const Prompt = (props: TaskProps): VNode => (
  <div class="scroller">
    <TaskFile {...props} name="PROMPT.md" />
  </div>
);

function TaskFile({ batch, task, name }: TaskProps & { name: string }): VNode | null {
  const version = JSON.stringify([task.steps, task.state, task.phase, task.checkpoint]);
  const { data, error } = useQuery<{ text?: string }>("file", { batch: batch.id, task: task.id, name }, version);
  if (data?.text !== undefined) return <Markdown text={data.text} />;
  return data || error ? <Note>{error ?? `There is no ${name} to show for this task.`}</Note> : null;
}
