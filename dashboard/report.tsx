// The HTML report: the dashboard's views, rendered once into a file that has no script.
import type { VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { listTasks, needsUserAction } from "../src/journal/state.js";
import type { ReportData } from "../src/reports/view-model.js";
import { TaskIcon } from "./components/icons.js";
import { Section } from "./components/primitives.js";
import type { TaskProps } from "./task/props.js";
import { Merges, Reviews, Steps, TaskProperties, UsageTable, VerifyResult } from "./task/records.js";
import { Graph } from "./views/graph.js";
import { Notices } from "./views/notices.js";
import { RequiredActions } from "./views/required-actions.js";
import { Summary } from "./views/summary.js";
import { TaskRows } from "./views/task-list.js";
import { Timeline } from "./views/timeline.js";

export function renderReport({ project, batch, critical, graph, now }: ReportData, css: string): string {
  const tasks = listTasks(batch);
  const page = (
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>{`${project} · batch ${batch.id}`}</title>
        <style dangerouslySetInnerHTML={{ __html: css }} />
      </head>
      <body class="report">
        <header class="top">
          <span class="brand">{project}</span>
          <span class="muted">Orchard batch {batch.id}</span>
        </header>
        <main>
          <Summary batch={batch} now={now} />
          <RequiredActions batch={batch} all />
          <Timeline batch={batch} critical={critical} now={now} all />
          {graph.edges.length > 0 && <Graph batch={batch} layout={graph} critical={critical} />}
          <Section title="Tasks" count={tasks.length}>
            <div class="card rows">
              <TaskRows tasks={tasks} batch={batch} now={now} />
            </div>
          </Section>
          <Notices notices={batch.notices} />
          {tasks.map((task) => (
            <TaskReport key={task.id} batch={batch} task={task} now={now} />
          ))}
        </main>
      </body>
    </html>
  );
  return `<!doctype html>${renderToString(page)}`;
}

function TaskReport(props: TaskProps): VNode {
  const { task } = props;
  return (
    <article id={`task-${task.id}`} class="card padded stack">
      <h2 class="facts">
        <TaskIcon task={task} /> <span class="id">{task.id}</span> <span class="named">{task.title}</span>
      </h2>
      {needsUserAction(task) && <p class={`banner reason ${task.state}`}>{task.reason}</p>}
      <TaskProperties {...props} />
      {task.verify && <VerifyResult {...props} />}
      {task.verify?.result === "failed" && <pre class="output">{task.verify.output}</pre>}
      {task.merges.length > 0 && <Merges task={task} />}
      <Steps task={task} />
      {task.reviews.length > 0 && <Reviews task={task} />}
      <UsageTable task={task} />
    </article>
  );
}
