import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Backlog } from "../../src/reports/view-model.js";
import { formatCount } from "../../src/support/text.js";
import { Note } from "../components/primitives.js";
import { useQuery } from "../data/api.js";
import { FormDialog } from "./form-dialog.js";

/** Selects the tasks for a new batch from the backlog. */
export function StartBatchForm({ run, onClose }: { run(targets: string[]): void; onClose(): void }): VNode {
  const { data, error } = useQuery<Backlog>("backlog", {});
  const [excludedIds, setExcludedIds] = useState<ReadonlySet<string>>(new Set());
  const ids = data?.tasks.map(({ id }) => id) ?? [];
  const selectedIds = ids.filter((id) => !excludedIds.has(id));
  const toggleTask = (id: string): void =>
    setExcludedIds(
      new Set(excludedIds.has(id) ? [...excludedIds].filter((otherId) => otherId !== id) : [...excludedIds, id]),
    );
  const submitButton = {
    label: `Run ${formatCount(selectedIds.length, "task")}`,
    disabled: selectedIds.length === 0,
    onSubmit: () => run(excludedIds.size === 0 ? ["all"] : selectedIds),
  };
  return (
    <FormDialog title="Start a batch" submitButton={submitButton} onClose={onClose}>
      <div class="card choices">
        {ids.length > 0 ? (
          <label class="row">
            <input
              type="checkbox"
              checked={excludedIds.size === 0}
              onChange={() => setExcludedIds(new Set(excludedIds.size > 0 ? [] : ids))}
            />
            <span class="named">All open tasks</span>
          </label>
        ) : (
          <Note>{error ?? (data ? "There are no open tasks." : "Reading the backlog…")}</Note>
        )}
        {data?.tasks.map(({ id, title }) => (
          <label key={id} class="row">
            <input type="checkbox" checked={!excludedIds.has(id)} onChange={() => toggleTask(id)} />
            <span class="id">{id}</span>
            <span class="clipped">{title}</span>
          </label>
        ))}
      </div>
      {data && data.problems.length > 0 && <pre class="output">{data.problems.join("\n")}</pre>}
    </FormDialog>
  );
}
