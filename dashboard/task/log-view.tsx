import type { ComponentChildren, VNode } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import type { LogPage } from "../../src/reports/view-model.js";
import { Note } from "../components/primitives.js";
import { type LogSource, useLog } from "../data/log.js";

/** The next page is fetched when the scroll position is within this distance of either end of the window. */
const PREFETCH_MARGIN_PX = 400;

interface Props<Line> {
  source: LogSource;
  empty: ComponentChildren;
  head?: ComponentChildren;
  /** An element for each page, in order. */
  renderPages(pages: LogPage<Line>[]): VNode[];
}

/** A log of any size, which follows its end until the user scrolls back. */
export function LogView<Line>({ source, empty, head, renderPages }: Props<Line>): VNode {
  const scroller = useRef<HTMLDivElement>(null);
  const atEnd = useRef(true);
  const [logWindow, navigateLog] = useLog<Line>(source, () => atEnd.current);
  const { pages, more, unfinished, lastNavigation, error } = logWindow;
  const renderedPages = useMemo(() => renderPages(pages), [pages]);
  // Read before the DOM changes, to restore the scroll position afterwards.
  const pageOffsets = useMemo(() => getPageOffsets(scroller.current), [logWindow]);

  function loadAdjacentPage(): void {
    const container = scroller.current;
    if (!container) return;
    const distanceToEnd = container.scrollHeight - container.clientHeight - container.scrollTop;
    atEnd.current = distanceToEnd < 40;
    if (
      container.scrollTop < PREFETCH_MARGIN_PX &&
      (pages[0]?.from ?? 0) > 0 &&
      (distanceToEnd >= PREFETCH_MARGIN_PX || !more)
    )
      navigateLog("earlier");
    else if (distanceToEnd < PREFETCH_MARGIN_PX && more) navigateLog("later");
  }

  useLayoutEffect(() => {
    const container = scroller.current;
    if (!container || error) return;
    const anchor = pageOffsets.find(([page]) => page.isConnected);
    if (lastNavigation === "start") container.scrollTop = 0;
    else if (lastNavigation === "end" || (atEnd.current && !more)) container.scrollTop = container.scrollHeight;
    else if (anchor) container.scrollTop += anchor[0].getBoundingClientRect().top - anchor[1];
    loadAdjacentPage();
  }, [logWindow]);

  const isEmpty = lastNavigation !== undefined && !unfinished && pages.every(({ lines }) => lines.length === 0);
  return (
    <>
      <div class="toolbar">
        <div class="link">{head}</div>
        <button type="button" class="quiet" disabled={isEmpty} onClick={() => navigateLog("start")}>
          Start
        </button>
        <button type="button" class="quiet" disabled={isEmpty} onClick={() => navigateLog("end")}>
          Latest
        </button>
      </div>
      <div ref={scroller} class={`scroller log ${source.log}-log`} onScroll={loadAdjacentPage}>
        {renderedPages}
        {!more && unfinished && <pre>{unfinished}</pre>}
        {isEmpty && empty}
        {error && <Note>{error}</Note>}
      </div>
    </>
  );
}

const getPageOffsets = (container: Element | null): [page: Element, top: number][] =>
  [...(container?.children ?? [])].map((page) => [page, page.getBoundingClientRect().top]);
