import type { VNode } from "preact";
import { useCallback, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Batch } from "../../src/journal/state.js";
import type { ActionName } from "../../src/reports/view-model.js";
import { getErrorMessage } from "../../src/support/errors.js";
import { StateIcon } from "../components/icons.js";
import type { UserAction } from "../components/view-context.js";
import { postAction } from "../data/api.js";
import { ActionForm } from "./action-form.js";
import { FormDialog } from "./form-dialog.js";

const TOAST_MS = 5000;

interface Toast {
  text: string;
  state: "running" | "done";
}

/** Returns `requestAction`, and the `overlay` that renders an action's form, confirmation and result. */
export function useActions(batch: Batch | undefined): {
  requestAction(action: UserAction, id?: string): void;
  overlay: VNode;
} {
  const [pendingAction, setPendingAction] = useState<{ action: UserAction; id?: string }>();
  const [question, setQuestion] = useState<{ text: string; confirm(): void }>();
  const [failure, setFailure] = useState<{ name: string; text: string }>();
  const [toast, setToast] = useState<Toast>();

  async function runAction(name: ActionName, args: object, confirmed: string[] = []): Promise<void> {
    setToast({ text: `Running orch ${name}…`, state: "running" });
    const reply = await postAction(name, args, confirmed).catch((error) => ({
      text: getErrorMessage(error),
      ok: false,
    }));
    const ok = "ok" in reply && reply.ok;
    setToast(ok ? { text: reply.text, state: "done" } : undefined);
    if ("question" in reply) {
      setQuestion({ text: reply.question, confirm: () => runAction(name, args, [...confirmed, reply.question]) });
    } else if (!ok) setFailure({ name, text: reply.text });
  }

  const requestAction = useCallback((action: UserAction, id?: string) => {
    if (action === "pause" || action === "resume" || action === "retry") void runAction(action, { id });
    else setPendingAction({ action, id });
  }, []);

  const overlay = (
    <>
      {pendingAction && (
        <ActionForm
          {...pendingAction}
          batch={batch}
          runAction={runAction}
          onClose={() => setPendingAction(undefined)}
        />
      )}
      {question && (
        <FormDialog
          title="Continue?"
          submitButton={{ label: "Yes", onSubmit: question.confirm }}
          onClose={() => setQuestion(undefined)}
        >
          <p class="reason">{question.text}</p>
        </FormDialog>
      )}
      {failure && (
        <FormDialog title={`orch ${failure.name} did not finish`} onClose={() => setFailure(undefined)}>
          <pre class="output">{failure.text}</pre>
        </FormDialog>
      )}
      <Toaster toast={toast} />
    </>
  );
  return { requestAction, overlay };
}

/** A popover, because only the top layer renders above the modal task panel. */
function Toaster({ toast }: { toast?: Toast }): VNode {
  const toastRef = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    toastRef.current?.togglePopover(false);
    toastRef.current?.togglePopover(toast !== undefined);
    const timer = toast?.state === "done" ? setTimeout(() => toastRef.current?.hidePopover(), TOAST_MS) : undefined;
    return () => clearTimeout(timer);
  }, [toast]);
  return (
    <div ref={toastRef} class="toast" role="status" popover="manual">
      {toast && <StateIcon state={toast.state} />}
      <p class="reason">{toast?.text}</p>
    </div>
  );
}
