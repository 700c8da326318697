import type { VNode } from "preact";
import type { LogPage } from "../../src/reports/view-model.js";
import { Note } from "../components/primitives.js";
import { LogView } from "./log-view.js";
import type { TaskProps } from "./props.js";
import { VerifyResult } from "./records.js";

const renderPages = (pages: LogPage<string>[]): VNode[] =>
  pages.map(({ from, to, lines }) => <pre key={`${from} ${to}`}>{lines.map((line) => `${line}\n`).join("")}</pre>);

export const Verify = (props: TaskProps): VNode => (
  <LogView
    source={{ log: "verify", batch: props.batch.id, task: props.task.id }}
    head={<VerifyResult {...props} />}
    empty={props.task.verify?.output ? <pre>{props.task.verify.output}</pre> : <Note>No output.</Note>}
    renderPages={renderPages}
  />
);
