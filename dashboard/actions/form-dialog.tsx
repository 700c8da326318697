import type { ComponentChildren, VNode } from "preact";
import { Dialog } from "../components/dialog.js";

interface Props {
  title: string;
  /** Without `submitButton`, the dialog has only a Close button. */
  submitButton?: { label: string; danger?: boolean; disabled?: boolean; onSubmit(form: FormData): void };
  onClose(): void;
  children?: ComponentChildren;
}

/** A form in a modal dialog. */
export function FormDialog({ title, submitButton, onClose, children }: Props): VNode {
  const handleSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    const form = new FormData(event.currentTarget as HTMLFormElement);
    onClose();
    submitButton?.onSubmit(form);
  };
  return (
    <Dialog kind="sheet" label={title} onClose={onClose}>
      <form onSubmit={handleSubmit}>
        <h2>{title}</h2>
        {children}
        <div class="buttons">
          <button type="button" onClick={onClose}>
            {submitButton ? "Cancel" : "Close"}
          </button>
          {submitButton && (
            <button
              type="submit"
              class={submitButton.danger ? "primary danger" : "primary"}
              disabled={submitButton.disabled}
            >
              {submitButton.label}
            </button>
          )}
        </div>
      </form>
    </Dialog>
  );
}
