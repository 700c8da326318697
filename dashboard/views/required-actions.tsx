import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { listRequiredActions, type RequiredAction } from "../../src/journal/selectors.js";
import type { Batch, TaskRecord } from "../../src/journal/state.js";
import { capitalizeText } from "../components/format.js";
import { StateIcon } from "../components/icons.js";
import { Section } from "../components/primitives.js";
import { useViewContext } from "../components/view-context.js";

const INITIAL_ROW_COUNT = 6;
/** The tab that explains a gate's refusal. */
const TAB_BY_GATE: Record<string, string> = { verify: "verify", "red-base": "verify", review: "reviews" };

export function RequiredActions({ batch, all = false }: { batch: Batch; all?: boolean }): VNode | null {
  const [isExpanded, setExpanded] = useState(all);
  const requiredActions = listRequiredActions(batch);
  if (requiredActions.length === 0) return null;
  const visibleActions = isExpanded ? requiredActions : requiredActions.slice(0, INITIAL_ROW_COUNT);
  return (
    <Section title="Needs you" count={requiredActions.length}>
      <ul class="card needs">
        {visibleActions.map((need) => (
          <RequiredActionRow key={need.id ?? ""} need={need} task={need.id ? batch.tasks[need.id] : undefined} />
        ))}
        {visibleActions.length < requiredActions.length && (
          <li>
            <button type="button" class="quiet" onClick={() => setExpanded(true)}>
              Show {requiredActions.length - visibleActions.length} more
            </button>
          </li>
        )}
      </ul>
    </Section>
  );
}

function RequiredActionRow({ need, task }: { need: RequiredAction; task?: TaskRecord }): VNode {
  const { taskHref } = useViewContext();
  return (
    <li>
      <StateIcon state={task?.state ?? "blocked"} />
      <div class="need">
        {task ? (
          <a class="named" href={taskHref(task.id, TAB_BY_GATE[task.gate ?? ""])} data-row>
            <span class="id">{task.id}</span> {task.title}
          </a>
        ) : (
          <span class="named">The batch</span>
        )}
        <p class="reason">{need.reason}</p>
      </div>
      <ActionButtons need={need} />
    </li>
  );
}

/** The buttons that resolve `need`, or the equivalent command in a read-only view. */
export function ActionButtons({ need }: { need: RequiredAction }): VNode {
  const { requestAction } = useViewContext();
  if (!requestAction) return <code class="command">{need.action}</code>;
  return (
    <div class="buttons">
      {need.remedies.map((action, index) => (
        <button
          key={action}
          type="button"
          class={index === 0 ? "" : "quiet"}
          onClick={() => requestAction(action, need.id)}
        >
          {capitalizeText(action)}
        </button>
      ))}
    </div>
  );
}
