import type { VNode } from "preact";
import type { BatchSummary } from "../../src/reports/view-model.js";
import { formatUsage } from "../../src/support/amounts.js";
import { formatDuration } from "../../src/support/text.js";
import { formatDateTime } from "../components/format.js";
import { Note, Pill, Section, StateBar } from "../components/primitives.js";
import { useQuery } from "../data/api.js";
import { formatHref } from "../data/route.js";

/** Every batch of the repository, newest first. */
export function Batches({ version }: { version: string }): VNode {
  const { data, error } = useQuery<BatchSummary[]>("batches", {}, version);
  return (
    <Section title="Batches" count={data?.length}>
      <div class="card rows">
        {data?.map((batch, index) => (
          <a
            key={batch.id}
            class="row batch-row"
            href={formatHref({ batch: index > 0 ? batch.id : undefined })}
            data-row
          >
            <span class="named">{formatDateTime(batch.startedAt)}</span>
            <span>{batch.integrated ? <Pill tone="done">Integrated</Pill> : <Pill tone={batch.state} />}</span>
            <code class="muted clipped wide-only">{batch.branch}</code>
            <StateBar counts={batch.counts} />
            <span class="number wide-only">{`${batch.counts.done} of ${batch.tasks}`}</span>
            <span class="number wide-only">{formatDuration(batch.updatedAt - batch.startedAt)}</span>
            <span class="number wide-only">{formatUsage(batch.spend)}</span>
          </a>
        ))}
        {data?.length === 0 && <Note>No batch has run here yet.</Note>}
        {error && <Note>{error}</Note>}
      </div>
    </Section>
  );
}
