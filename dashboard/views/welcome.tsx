import type { VNode } from "preact";
import type { Backlog } from "../../src/reports/view-model.js";
import { formatCount } from "../../src/support/text.js";
import { Icon } from "../components/icons.js";
import { useViewContext } from "../components/view-context.js";
import { useQuery } from "../data/api.js";

/** The first screen of a repository where no batch has run. */
export function Welcome(): VNode {
  const { data } = useQuery<Backlog>("backlog", {});
  const { requestAction } = useViewContext();
  return (
    <div class="blank">
      <img src="/assets/icon.svg" alt="" width="44" height="44" />
      <h1>No batch has run here yet</h1>
      {data?.tasks.length === 0 ? (
        <p>
          There are no open tasks. <code>orch init</code> adds an example, and <code>orch new</code> a task of your own.
        </p>
      ) : (
        <p>
          {data && `The backlog has ${formatCount(data.tasks.length, "open task")}. `}
          Start here or with <code>orch run all</code>, and this page updates automatically.
        </p>
      )}
      <button type="button" class="primary" onClick={() => requestAction?.("run")}>
        <Icon name="play" /> Start a batch
      </button>
    </div>
  );
}
