import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { countTasksByState } from "../../src/journal/selectors.js";
import type { Batch, TaskRecord } from "../../src/journal/state.js";
import type { GraphLayout, Point } from "../../src/reports/view-model.js";
import { capitalizeText } from "../components/format.js";
import { TaskIcon } from "../components/icons.js";
import { memo } from "../components/memo.js";
import { Legend, Section } from "../components/primitives.js";
import { useViewContext } from "../components/view-context.js";

interface Props {
  batch: Batch;
  layout: GraphLayout;
  critical: string[];
}

/** The dependency graph, with one column per wave. Hovering over a task highlights its edges. */
export function Graph({ batch, layout, critical }: Props): VNode {
  const [hoveredId, setHoveredId] = useState<string>();
  const states = Object.entries(countTasksByState(batch)).filter(([, n]) => n > 0);
  const legend = states.map(([state]): [string, string] => [state, capitalizeText(state)]);
  const edgePath = useMemo(() => formatEdgePath(layout.edges), [layout]);
  const criticalPredecessors = new Map(critical.map((id, index) => [id, critical[index - 1]]));
  const size = { width: `${layout.width}px`, height: `${layout.height}px` };
  return (
    <Section title="Dependencies" aside={<Legend items={[...legend, ["critical", "Critical path"]]} />}>
      <div class="card graph">
        <div
          class="canvas"
          style={{ ...size, "--width": `${layout.node.width}px`, "--height": `${layout.node.height}px` }}
        >
          {layout.waves.map((x, index) => (
            <span key={x} class="wave" style={{ left: `${x}px` }}>
              Wave {index + 1}
            </span>
          ))}
          <svg style={size} aria-hidden="true">
            <path d={edgePath} />
            <path
              class="on-path"
              d={formatEdgePath(layout.edges.filter(({ from, to }) => criticalPredecessors.get(to) === from))}
            />
            <path
              class="pointed"
              d={formatEdgePath(layout.edges.filter(({ from, to }) => from === hoveredId || to === hoveredId))}
            />
          </svg>
          {layout.nodes.map(({ id, x, y }) => {
            const task = batch.tasks[id];
            return task && <Node key={id} task={task} x={x} y={y} setHoveredId={setHoveredId} />;
          })}
        </div>
      </div>
    </Section>
  );
}

const Node = memo(
  ({ task, x, y, setHoveredId }: Point & { task: TaskRecord; setHoveredId(id: string | undefined): void }): VNode => (
    <a
      class={`node ${task.state}`}
      href={useViewContext().taskHref(task.id)}
      title={task.title}
      style={{ left: `${x}px`, top: `${y}px` }}
      onMouseEnter={() => setHoveredId(task.id)}
      onFocus={() => setHoveredId(task.id)}
      onMouseLeave={() => setHoveredId(undefined)}
      onBlur={() => setHoveredId(undefined)}
      data-row
    >
      <TaskIcon task={task} />
      <span class="id clipped">{task.id}</span>
      <span class="named clipped">{task.title}</span>
    </a>
  ),
);

const formatEdgePath = (edges: GraphLayout["edges"]): string =>
  edges.map(({ points }) => points.map(formatCurve).join("")).join("");

/** A cubic Bézier segment from the previous point, with horizontal tangents at both ends. */
function formatCurve({ x, y }: Point, index: number, points: Point[]): string {
  const last = points[index - 1];
  return last ? `C${(last.x + x) / 2} ${last.y} ${(last.x + x) / 2} ${y} ${x} ${y}` : `M${x} ${y}`;
}
