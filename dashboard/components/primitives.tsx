import type { ComponentChildren, VNode } from "preact";
import type { TaskState } from "../../src/journal/events.js";
import { capitalizeText, formatPercent } from "./format.js";

interface SectionProps {
  title: string;
  count?: number;
  aside?: ComponentChildren;
  children: ComponentChildren;
}

export const Section = ({ title, count, aside, children }: SectionProps): VNode => (
  <section aria-label={title}>
    <div class="section-head">
      <h2>
        {title} {count !== undefined && <span class="faint">{count}</span>}
      </h2>
      {aside}
    </div>
    {children}
  </section>
);

/** `tone` is a state or a phase, each of which has a colour. */
export const Pill = ({ tone, children }: { tone: string; children?: ComponentChildren }): VNode => (
  <span class={`pill ${tone}`}>{children ?? capitalizeText(tone)}</span>
);

export const Meter = ({ ratio }: { ratio: number }): VNode => (
  <span class="meter">
    <span style={{ width: formatPercent(ratio) }} />
  </span>
);

/** A batch's tasks as one bar, with a segment for each state. */
export const StateBar = ({ counts }: { counts: Record<TaskState, number> }): VNode => (
  <span class="state-bar">
    {Object.entries(counts).map(
      ([state, n]) => n > 0 && <span key={state} class={state} style={{ flexGrow: n }} title={`${n} ${state}`} />,
    )}
  </span>
);

export const Note = ({ children }: { children: ComponentChildren }): VNode => <p class="note">{children}</p>;

export const Legend = ({ items }: { items: [tone: string, label: string][] }): VNode => (
  <ul class="legend">
    {items.map(([tone, label]) => (
      <li key={tone} class={tone}>
        {label}
      </li>
    ))}
  </ul>
);
