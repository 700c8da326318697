import parseDiff, { type Change, type File } from "parse-diff";
import type { VNode } from "preact";
import { splitIntoChunks } from "../../src/support/arrays.js";
import { formatCount } from "../../src/support/text.js";
import { Icon } from "../components/icons.js";
import { LazyRender } from "../components/lazy-render.js";
import { memo } from "../components/memo.js";
import { Note } from "../components/primitives.js";
import { useQuery } from "../data/api.js";
import { highlightLines } from "./highlight.js";
import type { TaskProps } from "./props.js";
import { Merges } from "./records.js";

const LINE_HEIGHT = 20;
const LINES_PER_CHUNK = 200;

export function Changes({ batch, task }: TaskProps): VNode {
  const version = task.commit ?? task.checkpoint?.commit;
  const { data, error } = useQuery<{ diff: string; cut: boolean }>("diff", { batch: batch.id, task: task.id }, version);
  return (
    <div class="scroller">
      <div class="stack">
        <Merges task={task} />
        {data && <Diff text={data.diff} taskDirectory={task.dir} />}
        {data?.cut && <Note>{`The diff is truncated. See all of it with: orch diff ${task.id}`}</Note>}
        {error && <Note>{error}</Note>}
      </div>
    </div>
  );
}

const getFilePath = (file: File): string => (file.deleted ? file.from : file.to) ?? "";

/** Files in `taskDirectory` are task metadata, so they are sorted last and collapsed. */
const Diff = memo(({ text, taskDirectory }: { text: string; taskDirectory: string }): VNode => {
  const isTaskFile = (file: File): boolean => getFilePath(file).startsWith(`${taskDirectory}/`);
  const files = parseDiff(text).sort((a, b) => Number(isTaskFile(a)) - Number(isTaskFile(b)));
  if (files.length === 0) return <Note>No changes yet.</Note>;
  const sumLines = (key: "additions" | "deletions"): number => files.reduce((total, file) => total + file[key], 0);
  return (
    <>
      <p class="facts">
        {formatCount(files.length, "file")}{" "}
        <Counts additions={sumLines("additions")} deletions={sumLines("deletions")} />
      </p>
      {files.map((file) => (
        <FileDiff key={getFilePath(file)} file={file} open={!isTaskFile(file)} />
      ))}
    </>
  );
});

const Counts = ({ additions, deletions }: Pick<File, "additions" | "deletions">): VNode => (
  <span class="counts">
    <ins>+{additions}</ins> <del>−{deletions}</del>
  </span>
);

function FileDiff({ file, open }: { file: File; open: boolean }): VNode {
  const path = getFilePath(file);
  const change = file.new ? "new" : file.deleted ? "deleted" : file.from !== file.to && `was ${file.from}`;
  return (
    <details class="card fold diff" open={open}>
      <summary>
        <Icon name="chevron" />
        <code class="named clipped">{path}</code>
        <span class="muted clipped link">{change}</span>
        <Counts {...file} />
      </summary>
      {file.chunks.length === 0 && <Note>No lines to show: the file is binary or empty, or only moved.</Note>}
      {file.chunks.map((hunk) => (
        <div key={hunk.content}>
          <div class="hunk clipped">{hunk.content}</div>
          {splitIntoChunks(hunk.changes, LINES_PER_CHUNK).map((changes, index) => (
            <LazyRender key={index} height={changes.length * LINE_HEIGHT}>
              {() => <Lines path={path} changes={changes} />}
            </LazyRender>
          ))}
        </div>
      ))}
    </details>
  );
}

function Lines({ path, changes }: { path: string; changes: Change[] }): VNode {
  // Git's "\ No newline at end of file" is not a line of the file.
  const lines = changes.filter(({ content }) => !content.startsWith("\\"));
  const tokens = highlightLines(
    path,
    lines.map(({ content }) => content.slice(1)),
  );
  return (
    <>
      {lines.map((line, index) => (
        <div key={index} class={`line ${line.type}`}>
          <span>{line.type === "normal" ? line.ln1 : line.type === "del" && line.ln}</span>
          <span>{line.type === "normal" ? line.ln2 : line.type === "add" && line.ln}</span>
          <code>
            {tokens[index]?.map(({ text, kind }, tokenIndex) => (
              <span key={tokenIndex} class={kind}>
                {text}
              </span>
            ))}
          </code>
        </div>
      ))}
    </>
  );
}
