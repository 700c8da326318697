import { useLayoutEffect } from "preact/hooks";

/** Single-key shortcuts. Disabled while a text field has focus, or the top dialog does not contain `containerRef`. */
export function useKeys(keys: Record<string, () => void>, containerRef?: { current: Element | null }): void {
  useLayoutEffect(() => {
    const handleKeyDown = (event: KeyboardEvent): void => {
      const isTyping = (event.target as Element).matches("input:not([type=checkbox]), textarea");
      const topDialog = [...document.querySelectorAll("dialog[open]")].at(-1);
      const isCovered = topDialog !== containerRef?.current?.closest("dialog");
      const handler = keys[event.key];
      if (!handler || isTyping || isCovered || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      handler();
    };
    addEventListener("keydown", handleKeyDown);
    return () => removeEventListener("keydown", handleKeyDown);
  });
}

/** Moves the focus to the next or the previous row of the view. */
export function moveFocus(step: 1 | -1): void {
  const rows = [...document.querySelectorAll<HTMLElement>("main [data-row]")];
  const focusedIndex = rows.indexOf(document.activeElement as HTMLElement);
  rows[Math.max(0, focusedIndex + step)]?.focus();
}
