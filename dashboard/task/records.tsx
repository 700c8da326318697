// What the journal holds about a task. The task's panel and the report both show these.
import type { VNode } from "preact";
import { describeOutcome, getElapsedTime } from "../../src/journal/selectors.js";
import { getTaskUsage, isActive, needsUserAction, type TaskRecord } from "../../src/journal/state.js";
import { formatCompactNumber, formatDollars } from "../../src/support/amounts.js";
import { formatDuration, formatList } from "../../src/support/text.js";
import { capitalizeText } from "../components/format.js";
import { Icon, StateIcon } from "../components/icons.js";
import { Markdown } from "../components/markdown.js";
import { Meter, Note, Pill, Section } from "../components/primitives.js";
import { useViewContext } from "../components/view-context.js";
import type { TaskProps } from "./props.js";

type Props = { task: TaskRecord };

export function TaskProperties({ batch, task, now }: TaskProps): VNode {
  const { taskHref } = useViewContext();
  const rows = {
    Status: !needsUserAction(task) && describeOutcome(task, batch),
    "Pull request": task.url && /^https?:\/\//.test(task.url) && (
      <a href={task.url} target="_blank" rel="noreferrer">
        {task.url}
      </a>
    ),
    Time: task.spans.length > 0 && formatDuration(getElapsedTime(task, now)),
    Attempt: task.attempt > 1 && task.attempt,
    "Sent back by": Object.entries(task.reworks)
      .map(([gate, reworkCount]) => `${gate} ×${reworkCount}`)
      .join(", "),
    "Depends on":
      task.dependsOn.length > 0 &&
      task.dependsOn.map((id) => (
        <a key={id} class="id" href={taskHref(id)}>
          {id}
        </a>
      )),
    "Unread messages": task.messages.join("\n"),
    Folder: <code>{task.dir}</code>,
  };
  return (
    <dl class="properties">
      {Object.entries(rows).map(
        ([label, value]) =>
          value && (
            <div key={label}>
              <dt>{label}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Steps({ task }: Props): VNode | null {
  if (task.steps.length === 0) return null;
  const current = isActive(task) ? task.steps.find(({ ticked, boxes }) => ticked < boxes) : undefined;
  return (
    <Section title="Steps">
      <div class="card rows">
        {task.steps.map((step, index) => {
          const ratio = step.boxes > 0 ? step.ticked / step.boxes : 1;
          const state = ratio === 1 ? "done" : step === current ? "running" : "waiting";
          return (
            <div key={index} class={`row step-row ${state}`}>
              <StateIcon state={state} ratio={ratio} />
              <span class="clipped">{step.name}</span>
              <Meter ratio={ratio} />
              <span class="number">{`${step.ticked}/${step.boxes}`}</span>
            </div>
          );
        })}
      </div>
    </Section>
  );
}

export function UsageTable({ task }: Props): VNode | null {
  const roles = Object.entries(task.spend);
  if (roles.length === 0) return null;
  const rows = roles.length > 1 ? [...roles, ["total", getTaskUsage(task)] as const] : roles;
  return (
    <Section title="Tokens and cost">
      <div class="card">
        <table class="spend">
          <thead>
            <tr>
              {["Role", "Input", "Cached", "Output", "Cost"].map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map(([role, { input, cached, output, cost }]) => (
              <tr key={role}>
                {[
                  capitalizeText(role),
                  ...[input, cached, output].map(formatCompactNumber),
                  cost > 0 ? formatDollars(cost) : "–",
                ].map((cell, column) => (
                  <td key={column}>{cell}</td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Section>
  );
}

/** Newest first, and only the newest is expanded. */
export function Reviews({ task }: Props): VNode {
  if (task.reviews.length === 0) return <Note>No reviews.</Note>;
  const reviews = task.reviews.map(({ type, step, verdict, text }, index) => (
    <details key={index} class="card fold" open={index === task.reviews.length - 1}>
      <summary>
        <Icon name="chevron" />
        <span class="named">{capitalizeText(type)} review</span>
        <span class="muted link">{step === "final" ? "Whole task" : `Step ${step}`}</span>
        {verdict === "APPROVE" ? <Pill tone="done">Approved</Pill> : <Pill tone="blocked">Revise</Pill>}
      </summary>
      <div class="padded">
        <Markdown text={text} />
      </div>
    </details>
  ));
  return <div class="stack">{reviews.reverse()}</div>;
}

const VERIFY_LABELS = {
  passed: ["done", "Passed"],
  flaky: ["blocked", "Passed on a second run"],
  failed: ["failed", "Failed"],
  accepted: ["blocked", "Waived by the user"],
  none: ["waiting", "Nothing verifies"],
  earlier: ["waiting", "Done before this batch"],
} as const;

export function VerifyResult({ batch, task }: TaskProps): VNode {
  const [tone, label] = task.verify ? VERIFY_LABELS[task.verify.result] : ["waiting", "Not run yet"];
  return (
    <p class="facts">
      {task.phase === "verify" ? <Pill tone="running" /> : <Pill tone={tone}>{label}</Pill>}
      {batch.verify && <code>{batch.verify}</code>}
      {task.verify && task.verify.milliseconds > 0 && <span>{formatDuration(task.verify.milliseconds)}</span>}
    </p>
  );
}

export function Merges({ task }: Props): VNode {
  const clean = task.state === "done" && task.merges.length === 0;
  return (
    <>
      {clean && <p class="banner done">Merged without conflicts.</p>}
      {task.merges.map(({ files, by, resolved }, index) => (
        <p key={index} class={resolved ? "banner done" : "banner failed"}>
          {`A conflict in ${formatList(files)} was ${resolved ? "" : "not "}resolved by `}
          {by === "agent" ? "the merge agent." : "regenerating the lockfile."}
        </p>
      ))}
    </>
  );
}
