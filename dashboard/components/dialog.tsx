import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";

interface Props {
  kind: "sheet" | "panel";
  label: string;
  onClose(): void;
  children: ComponentChildren;
}

/** The browser's own modal dialog, which traps focus, closes on Escape and then restores focus. */
export function Dialog({ kind, label, onClose, children }: Props): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    return () => element?.close();
  }, []);
  const handleCancel = (event: Event): void => {
    event.preventDefault();
    onClose();
  };
  // A mousedown on the backdrop has the dialog element as its target.
  const handleMouseDown = (event: Event): void => void (event.target === dialog.current && handleCancel(event));
  return (
    <dialog ref={dialog} class={kind} aria-label={label} onCancel={handleCancel} onMouseDown={handleMouseDown}>
      {children}
    </dialog>
  );
}
