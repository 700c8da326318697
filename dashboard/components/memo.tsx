import type { ComponentChildren, VNode } from "preact";
import { useMemo } from "preact/hooks";

/** A component that re-renders only when a prop changes: Preact skips a node that it has already seen. */
export const memo =
  <Props extends object>(Inner: (props: Props) => ComponentChildren) =>
  (props: Props): VNode =>
    useMemo(() => <Inner {...props} />, Object.values(props));
