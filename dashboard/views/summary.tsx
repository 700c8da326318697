import type { ComponentChildren, VNode } from "preact";
import { countTasksByState, estimateBatchRemainingTime, isProgressing } from "../../src/journal/selectors.js";
import { type Batch, countTokens } from "../../src/journal/state.js";
import { formatDollars, formatTokens } from "../../src/support/amounts.js";
import { formatCount, formatDuration } from "../../src/support/text.js";
import { formatDateTime, formatTime } from "../components/format.js";
import { Legend, Pill, StateBar } from "../components/primitives.js";
import { formatHeadline } from "./headline.js";

interface Props {
  batch: Batch;
  now: number;
  children?: ComponentChildren;
}

/** The overview's header: the state, progress, remaining time and cost of `batch`. */
export function Summary({ batch, now, children }: Props): VNode {
  const counts = countTasksByState(batch);
  const nonZeroCounts = Object.entries(counts).filter(([, n]) => n > 0);
  const { cost } = batch.spend;
  const tokenCount = countTokens(batch.spend);
  return (
    <section class="summary" aria-label="Summary">
      <div class="summary-head">
        <div>
          <h1 aria-live="polite">{formatHeadline(batch)}</h1>
          <p class="facts">
            <Pill tone={batch.state} />
            <code>{batch.branch}</code>
            <span>Started {formatDateTime(batch.startedAt)}</span>
            {batch.verify === null && <Pill tone="blocked">Nothing verifies</Pill>}
          </p>
        </div>
        {children}
      </div>
      <dl class="card stats">
        <div class="wide">
          <dt>Progress</dt>
          <dd class="figure">
            {counts.done} <small>of {batch.order.length} landed</small>
          </dd>
          <dd>
            <StateBar counts={counts} />
            <Legend items={nonZeroCounts.map(([state, n]) => [state, `${n} ${state}`])} />
          </dd>
        </div>
        <Time batch={batch} now={now} />
        <Stat label="Cost" value={cost > 0 || tokenCount === 0 ? formatDollars(cost) : "–"}>
          {tokenCount > 0 ? formatTokens(tokenCount) : "no model use reported"}
          {cost === 0 && tokenCount > 0 && ", no price reported"}
        </Stat>
      </dl>
      {batch.pause?.until !== undefined && (
        <p class="banner blocked">
          {batch.pause.reason} The batch resumes automatically at {formatTime(batch.pause.until)}.
        </p>
      )}
    </section>
  );
}

function Time({ batch, now }: Props): VNode {
  const remainingMs =
    batch.state === "finished" || batch.state === "aborted" ? 0 : estimateBatchRemainingTime(batch, now);
  const elapsed = formatDuration(now - batch.startedAt);
  if (remainingMs === 0) {
    return (
      <Stat label="Time taken" value={elapsed}>
        in {formatCount(batch.lanes, "lane")}
      </Stat>
    );
  }
  return (
    <Stat label="Time left" value={`~${formatDuration(remainingMs)}`}>
      {isProgressing(batch) ? `${elapsed} so far, ends near ${formatTime(now + remainingMs)}` : "once it is resumed"}
    </Stat>
  );
}

const Stat = (props: { label: string; value: string; children?: ComponentChildren }): VNode => (
  <div>
    <dt>{props.label}</dt>
    <dd class="figure">{props.value}</dd>
    <dd class="muted">{props.children}</dd>
  </div>
);
