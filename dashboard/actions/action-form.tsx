import type { VNode } from "preact";
import { countTasksByState } from "../../src/journal/selectors.js";
import type { Batch } from "../../src/journal/state.js";
import type { ActionName } from "../../src/reports/view-model.js";
import { formatCount } from "../../src/support/text.js";
import type { UserAction } from "../components/view-context.js";
import { FormDialog } from "./form-dialog.js";
import { StartBatchForm } from "./start-batch-form.js";

export interface ActionFormProps {
  action: UserAction;
  id?: string;
  batch?: Batch;
  runAction(name: ActionName, args: object): void;
  onClose(): void;
}

/** The form for an action that needs text input, a selection or confirmation. */
export function ActionForm(props: ActionFormProps): VNode | null {
  const { action, id = "", batch, runAction, onClose } = props;
  if (action === "run") return <StartBatchForm run={(targets) => runAction("run", { targets })} onClose={onClose} />;
  if (!batch) return null;
  if (action === "send" || action === "answer") return <MessageForm {...props} />;
  if (action === "abort") {
    const onSubmit = (form: FormData): void => runAction("abort", { hard: form.has("hard") });
    return (
      <FormDialog title="Abort the batch?" submitButton={{ label: "Abort", danger: true, onSubmit }} onClose={onClose}>
        <p>Workers are asked to stop gracefully. What has landed stays, and unfinished work is saved.</p>
        <label class="check">
          <input type="checkbox" name="hard" /> Stop them at once
        </label>
      </FormDialog>
    );
  }
  if (action === "integrate") {
    const onSubmit = (): void => runAction("integrate", { branch: batch.branch });
    return (
      <FormDialog
        title={`Integrate ${formatCount(countTasksByState(batch).done, "task")}?`}
        submitButton={{ label: "Integrate", onSubmit }}
        onClose={onClose}
      >
        <p>
          This brings <code>{batch.branch}</code> into your checkout. If it cannot finish, nothing there changes.
        </p>
      </FormDialog>
    );
  }
  const task = batch.tasks[id];
  return action === "accept" ? (
    <FormDialog
      title={`Accept ${id} as it is?`}
      submitButton={{ label: "Accept", onSubmit: () => runAction("accept", { id }) }}
      onClose={onClose}
    >
      <p>It will land although the {task?.gate} gate refused it:</p>
      <pre class="output">{task?.reason}</pre>
    </FormDialog>
  ) : (
    <FormDialog
      title={`Skip ${id}?`}
      submitButton={{ label: "Skip", onSubmit: () => runAction("skip", { id }) }}
      onClose={onClose}
    >
      <p>It will not land in this batch. Its work so far is kept, and you can retry it.</p>
    </FormDialog>
  );
}

/** An answer is a message to a blocked task, which then resumes. */
function MessageForm({ action, id = "", batch, runAction, onClose }: ActionFormProps): VNode {
  const isAnswer = action === "answer";
  const onSubmit = (form: FormData): void => runAction("send", { id, message: form.get("message") });
  const submitOnShortcut = (event: KeyboardEvent): void => {
    if (event.key === "Enter" && (event.metaKey || event.ctrlKey))
      (event.target as HTMLTextAreaElement).form?.requestSubmit();
  };
  const title = isAnswer ? `Answer ${id}` : `Message the worker of ${id}`;
  return (
    <FormDialog
      title={title}
      submitButton={{ label: isAnswer ? "Send and resume" : "Send", onSubmit }}
      onClose={onClose}
    >
      {isAnswer && <p class="reason">{batch?.tasks[id]?.reason}</p>}
      <textarea name="message" aria-label="Message" rows={4} required onKeyDown={submitOnShortcut} />
    </FormDialog>
  );
}
