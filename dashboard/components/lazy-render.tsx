import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";

interface Props {
  /** The placeholder's height in pixels, until `children` is rendered. */
  height: number;
  eager?: boolean;
  children: () => ComponentChildren;
}

/** Renders `children` only once they are about to scroll into view. */
export function LazyRender({ height, eager = false, children }: Props): VNode {
  const [hasIntersected, setHasIntersected] = useState(false);
  const containerRef = useRef<HTMLDivElement>(null);
  const isRendered = eager || hasIntersected;
  useEffect(() => {
    if (isRendered || !containerRef.current) return undefined;
    const root = containerRef.current.closest(".scroller");
    const observer = new IntersectionObserver(
      (entries) => setHasIntersected(entries.some((entry) => entry.isIntersecting)),
      {
        root,
        rootMargin: "800px",
      },
    );
    observer.observe(containerRef.current);
    return () => observer.disconnect();
  }, [isRendered]);
  return (
    <div ref={containerRef} style={{ height: isRendered ? "auto" : `${height}px` }}>
      {isRendered && children()}
    </div>
  );
}
