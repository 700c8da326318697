import type { VNode } from "preact";
import { awaitsIntegration, isProgressing } from "../../src/journal/selectors.js";
import type { Batch } from "../../src/journal/state.js";
import { Icon, type IconName } from "../components/icons.js";
import { type UserAction, useViewContext } from "../components/view-context.js";

type Control = [action: UserAction, icon: IconName, label: string];

const PAUSE: Control = ["pause", "pause", "Pause"];
const RESUME: Control = ["resume", "play", "Resume"];
const ABORT: Control = ["abort", "stop", "Abort"];
const INTEGRATE: Control = ["integrate", "merge", "Integrate"];
const START: Control = ["run", "play", "Start a batch"];

/** The actions available in the state of `batch`. The last is the primary action. */
function listControls(batch: Batch): Control[] {
  const integrate = awaitsIntegration(batch) && !isProgressing(batch) ? [INTEGRATE] : [];
  if (batch.state === "running") return [ABORT, PAUSE];
  if (batch.state === "paused" || batch.state === "interrupted") return [ABORT, ...integrate, RESUME];
  return batch.state === "aborted" ? [RESUME, START, ...integrate] : [START, ...integrate];
}

export function Controls({ batch }: { batch: Batch }): VNode | null {
  const { requestAction } = useViewContext();
  if (!requestAction) return null;
  const controls = listControls(batch);
  const primary = batch.state === "running" ? undefined : controls.at(-1)?.[0];
  return (
    <div class="buttons">
      {controls.map(([action, icon, label]) => (
        <button
          key={action}
          type="button"
          class={action === primary ? "primary" : ""}
          onClick={() => requestAction(action)}
        >
          <Icon name={icon} /> {label}
        </button>
      ))}
    </div>
  );
}
