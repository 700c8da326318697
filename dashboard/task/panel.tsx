import type { VNode } from "preact";
import { useRef } from "preact/hooks";
import { getRequiredAction } from "../../src/journal/selectors.js";
import { isActive, needsUserAction, type TaskRecord } from "../../src/journal/state.js";
import { Dialog } from "../components/dialog.js";
import { capitalizeText } from "../components/format.js";
import { Icon, TaskIcon } from "../components/icons.js";
import { Pill } from "../components/primitives.js";
import { useViewContext } from "../components/view-context.js";
import { useKeys } from "../data/keys.js";
import { navigate } from "../data/route.js";
import { ActionButtons } from "../views/required-actions.js";
import { Changes } from "./changes.js";
import { Progress, Prompt } from "./progress.js";
import type { TaskProps } from "./props.js";
import { Reviews } from "./records.js";
import { Transcript } from "./transcript.js";
import { Verify } from "./verify.js";

const ReviewsTab = ({ task }: TaskProps): VNode => (
  <div class="scroller">
    <Reviews task={task} />
  </div>
);

const TABS = new Map<string, (props: TaskProps) => VNode>([
  ["progress", Progress],
  ["prompt", Prompt],
  ["transcript", Transcript],
  ["reviews", ReviewsTab],
  ["verify", Verify],
  ["changes", Changes],
]);

export function TaskPanel({ tab = "progress", ...props }: TaskProps & { tab?: string }): VNode {
  const { task } = props;
  const { taskHref } = useViewContext();
  const headerRef = useRef<HTMLElement>(null);
  const tabNames = [...TABS.keys()];
  const switchTab = (step: number): void =>
    navigate({ tab: tabNames.at((tabNames.indexOf(tab) + step) % tabNames.length) });
  useKeys({ "[": () => switchTab(-1), "]": () => switchTab(1) }, headerRef);
  const close = (): void => navigate({ task: undefined, tab: undefined });
  const Tab = TABS.get(tab) ?? Progress;
  return (
    <Dialog kind="panel" label={task.id} onClose={close}>
      <header ref={headerRef} tabIndex={-1} autofocus>
        <div class="facts">
          <TaskIcon task={task} />
          <span class="id">{task.id}</span>
          <Pill tone={task.state} />
          <span class="link" />
          <TaskControls task={task} />
          <button type="button" class="quiet square" aria-label="Close" onClick={close}>
            <Icon name="close" />
          </button>
        </div>
        <h1>{task.title}</h1>
        {needsUserAction(task) && (
          <div class={`banner ${task.state}`}>
            <p class="reason">{task.reason}</p>
            <ActionButtons need={getRequiredAction(task)} />
          </div>
        )}
        <nav class="tabs" aria-label="Task tabs">
          {tabNames.map((name) => (
            <a key={name} href={taskHref(task.id, name)} aria-current={name === tab}>
              {capitalizeText(name)}
            </a>
          ))}
        </nav>
      </header>
      <Tab {...props} />
    </Dialog>
  );
}

function TaskControls({ task }: { task: TaskRecord }): VNode | null {
  const { requestAction } = useViewContext();
  if (!requestAction || task.state === "done" || needsUserAction(task)) return null;
  const secondaryAction = task.state === "skipped" ? "retry" : "skip";
  return (
    <div class="buttons">
      {isActive(task) && (
        <button type="button" onClick={() => requestAction("send", task.id)}>
          Message
        </button>
      )}
      <button type="button" class="quiet" onClick={() => requestAction(secondaryAction, task.id)}>
        {capitalizeText(secondaryAction)}
      </button>
    </div>
  );
}
