import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import type { TranscriptLine } from "../../src/journal/store.js";
import type { LogPage } from "../../src/reports/view-model.js";
import { capitalizeText, formatTime } from "../components/format.js";
import { Icon } from "../components/icons.js";
import { Markdown } from "../components/markdown.js";
import { memo } from "../components/memo.js";
import { Note, Pill } from "../components/primitives.js";
import { LogView } from "./log-view.js";
import type { TaskProps } from "./props.js";

type Result = Extract<TranscriptLine, { type: "result" }>;

export const Transcript = ({ batch, task }: TaskProps): VNode => (
  <LogView
    source={{ log: "transcript", batch: batch.id, task: task.id }}
    head={task.phase && <Pill tone="running">Live</Pill>}
    empty={<Note>No agent output yet.</Note>}
    renderPages={renderPages}
  />
);

function renderPages(pages: LogPage<TranscriptLine>[]): VNode[] {
  const results = matchToolResults(pages.flatMap(({ lines }) => lines));
  const paired = new Set<TranscriptLine>(results.values());
  return pages.map(({ from, to, lines }) => (
    <div key={`${from} ${to}`}>
      {lines.map((line, index) => !paired.has(line) && <Line key={index} line={line} result={results.get(line)} />)}
    </div>
  ));
}

/** Each tool call's result. Agents use IDs again in a new session, so a result belongs to the last call with its ID. */
function matchToolResults(lines: TranscriptLine[]): Map<TranscriptLine, Result> {
  const calls = new Map<string, TranscriptLine>();
  const results = new Map<TranscriptLine, Result>();
  for (const line of lines) {
    if (line.type === "tool") calls.set(line.id, line);
    const call = line.type === "result" && calls.get(line.id);
    if (call && !results.has(call)) results.set(call, line);
  }
  return results;
}

const Line = memo(({ line, result }: { line: TranscriptLine; result?: Result }): VNode => {
  switch (line.type) {
    case "prompt":
      return (
        <Collapsible kind="prompt" name={capitalizeText(line.role)} summary={`prompted at ${formatTime(line.at)}`}>
          <pre class="output">{line.text}</pre>
        </Collapsible>
      );
    case "text":
      return <Markdown text={line.text} />;
    case "notice":
      return <p class="aside">{line.text}</p>;
    case "tool":
      return (
        <Collapsible kind="tool" name={line.name} summary={summarizeInput(line.input)} failed={result?.failed}>
          <pre class="output">{line.input}</pre>
          {result?.output && <pre class="output">{result.output}</pre>}
        </Collapsible>
      );
    case "result":
      return (
        <Collapsible kind="tool" name="result" summary={line.output} failed={line.failed}>
          <pre class="output">{line.output}</pre>
        </Collapsible>
      );
  }
});

/** A call with several arguments is JSON, and is summarized by its file path. */
const summarizeInput = (input: string): string => input.match(/^\{"(?:file_)?path":"([^"]+)"/)?.[1] ?? input;

interface CollapsibleProps {
  kind: string;
  name: string;
  summary: string;
  failed?: boolean;
  children: ComponentChildren;
}

/** Renders `children` only while it is expanded. */
function Collapsible({ kind, name, summary, failed, children }: CollapsibleProps): VNode {
  const [open, setOpen] = useState(false);
  return (
    <details class={`fold ${kind}`} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <span class="named">{name}</span>
        <span class="clipped muted link">{summary.slice(0, 200)}</span>
        {failed && <Pill tone="failed" />}
      </summary>
      {open && children}
    </details>
  );
}
