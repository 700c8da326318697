import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { isProgressing } from "../../src/journal/selectors.js";
import type { Batch, TaskRecord } from "../../src/journal/state.js";
import { formatDuration } from "../../src/support/text.js";
import { capitalizeText, formatPercent } from "../components/format.js";
import { memo } from "../components/memo.js";
import { Legend, Section } from "../components/primitives.js";
import { useViewContext } from "../components/view-context.js";
import { buildTimeline, formatTickLabel, getTickStep, type LaneInterval } from "./timeline-model.js";

/** A chart that fits in `MAX_CHART_WIDTH` is compact. A wider one scrolls, so its bars are wide enough for labels. */
const PIXELS_PER_INTERVAL = { compact: 24, scrolling: 64 };
const MAX_CHART_WIDTH = 1100;
const PIXELS_PER_TICK = 110;
const SCROLL_STEP = 200;
const MIN_CHART_WIDTH = 240;

const LEGEND: [string, string][] = [
  ...["work", "review", "verify", "merge", "idle"].map((phase): [string, string] => [phase, capitalizeText(phase)]),
  ["critical", "Critical path"],
];

interface Props {
  batch: Batch;
  critical: string[];
  now: number;
  /** Render every bar, not only those near the viewport. */
  all?: boolean;
}

export function Timeline({ batch, critical, now, all = false }: Props): VNode | null {
  const { lanes, idleGaps, end } = buildTimeline(batch, now);
  const isRunning = isProgressing(batch);
  const chart = useRef<HTMLDivElement>(null);
  const [scrolled, setScrolled] = useState(0);
  const empty = lanes.length === 0;
  useEffect(() => {
    if (isRunning) chart.current?.scrollTo({ left: chart.current.scrollWidth });
  }, [batch.id, empty]);
  if (empty) return null;

  const maxIntervalCount = Math.max(...lanes.map(({ intervals }) => intervals.length));
  const fits = maxIntervalCount * PIXELS_PER_INTERVAL.compact <= MAX_CHART_WIDTH;
  const width = Math.max(MIN_CHART_WIDTH, maxIntervalCount * PIXELS_PER_INTERVAL[fits ? "compact" : "scrolling"]);
  const step = getTickStep(end, Math.max(10, width / PIXELS_PER_TICK));
  // A running batch's axis grows a whole step at a time, so the bars do not move between steps.
  const total = isRunning ? (Math.floor(end / step) + 1) * step : Math.max(end, 1);
  const ticks = Array.from({ length: Math.max(1, Math.ceil(total / step - 0.4)) }, (_tick, n) => n * step);
  const isNearViewport = ({ from, to }: LaneInterval): boolean =>
    all ||
    fits ||
    ((to / total) * width >= scrolled - SCROLL_STEP &&
      (from / total) * width <= scrolled + MAX_CHART_WIDTH + 2 * SCROLL_STEP);
  const handleScroll = (): void =>
    setScrolled(Math.floor((chart.current?.scrollLeft ?? 0) / SCROLL_STEP) * SCROLL_STEP);
  const criticalIds = new Set(critical);
  return (
    <Section title="Timeline" aside={<Legend items={LEGEND} />}>
      <div class="card timeline">
        <div class="lane-names">
          {lanes.map(({ lane }) => (
            <span key={lane}>Lane {lane}</span>
          ))}
        </div>
        <div class="chart" ref={chart} onScroll={handleScroll}>
          <div class="plot" style={{ minWidth: `${width}px` }}>
            {ticks.map((at) => (
              <span key={at} class="tick" style={{ left: formatPercent(at / total) }}>
                {formatTickLabel(at)}
              </span>
            ))}
            {lanes.map(({ lane, intervals }) => (
              <div key={lane} class="track">
                {intervals.filter(isNearViewport).map((interval) => (
                  <Bar
                    key={`${interval.task.id} ${interval.from}`}
                    {...getBarProps(interval, total)}
                    critical={criticalIds.has(interval.task.id)}
                  />
                ))}
              </div>
            ))}
            {idleGaps.map(({ at, length }) => (
              <span key={at} class="idle-gap" style={{ left: formatPercent(at / total) }}>
                <span>Idle for {formatDuration(length)}</span>
              </span>
            ))}
            {isRunning && <span class="now" style={{ left: formatPercent(end / total) }} />}
          </div>
        </div>
      </div>
    </Section>
  );
}

interface BarProps {
  task: TaskRecord;
  left: number;
  width: number;
  /** As text, so that an unchanged bar has equal props. */
  phases: string;
  /** Whether the task ended here. */
  last: boolean;
}

const getBarProps = ({ task, from, to, phases, last }: LaneInterval, total: number): BarProps => ({
  task,
  left: from / total,
  width: (to - from) / total,
  phases: JSON.stringify(phases),
  last,
});

/** One element, with its phases as the stops of a gradient. */
const Bar = memo(({ task, left, width, phases, last, critical }: BarProps & { critical: boolean }): VNode => {
  const parts: LaneInterval["phases"] = JSON.parse(phases);
  const totalMs = parts.reduce((sum, { length }) => sum + length, 0) || 1;
  let elapsedMs = 0;
  const stops = parts.map(({ phase, length }) => {
    elapsedMs += length;
    return `var(--${phase}-soft) 0 ${formatPercent(elapsedMs / totalMs)}`;
  });
  const times = parts.map(({ phase, length }) => `${phase} ${formatDuration(length)}`).join(", ");
  return (
    <a
      class={`bar ${task.state}${critical ? " on-path" : ""}${last ? " last" : ""}`}
      href={useViewContext().taskHref(task.id)}
      tabIndex={-1}
      title={`${task.id} ${task.title}\n${times}`}
      style={{
        left: formatPercent(left),
        width: formatPercent(width),
        backgroundImage: `linear-gradient(90deg, ${stops})`,
      }}
    >
      <span>{task.id}</span>
    </a>
  );
});
