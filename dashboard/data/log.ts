import { useEffect, useMemo, useState } from "preact/hooks";
import type { LogPage } from "../../src/reports/view-model.js";
import { getErrorMessage } from "../../src/support/errors.js";
import { fetchQuery } from "./api.js";
import { logEvents } from "./feed.js";

/** The number of bytes of a log that are rendered at a time. */
const WINDOW_BYTES = 200 * 1024;
/** Long lines collapse to one row each, and the window needs enough rows to scroll. */
const MIN_LINE_COUNT = 300;

export type LogNavigation = "start" | "earlier" | "later" | "end" | "follow";

export interface LogWindow<Line> {
  pages: LogPage<Line>[];
  /** Whether the log continues past the window. */
  more: boolean;
  unfinished?: string;
  /** The navigation that produced this window. */
  lastNavigation?: LogNavigation;
  error?: string;
}

export interface LogSource {
  log: "transcript" | "verify";
  batch: string;
  task: string;
}

/** A sliding window over a log. While `isFollowing()` returns true, it advances as the log grows. */
export function useLog<Line>(
  source: LogSource,
  isFollowing: () => boolean,
): [LogWindow<Line>, (move: LogNavigation) => void] {
  const [logWindow, setLogWindow] = useState<LogWindow<Line>>({ pages: [], more: false });
  const move = useMemo(() => createNavigator<Line>(source, isFollowing, setLogWindow), []);
  useEffect(() => {
    const handleAppend = (): void => move("follow");
    const eventNames = [source.task, "*"];
    for (const name of eventNames) logEvents.addEventListener(name, handleAppend);
    move("end");
    return () => {
      for (const name of eventNames) logEvents.removeEventListener(name, handleAppend);
    };
  }, []);
  return [logWindow, move];
}

/** Serializes navigations, because each starts at the byte offset where the previous one ended. */
function createNavigator<Line>(
  { log, ...params }: LogSource,
  isFollowing: () => boolean,
  setLogWindow: (window: LogWindow<Line>) => void,
): (move: LogNavigation) => void {
  let current: LogWindow<Line> = { pages: [], more: false };
  let queue = Promise.resolve();
  const pendingNavigations = new Set<LogNavigation>();
  const fetchPage = (range: Record<string, string>): Promise<LogPage<Line>> => fetchQuery(log, { ...params, ...range });

  async function loadWindow(move: LogNavigation): Promise<LogWindow<Line>> {
    const { pages, more } = current;
    const [first, last] = [pages[0], pages.at(-1)];
    const createWindow = (page: LogPage<Line>): LogWindow<Line> => ({ ...page, pages: [page] });
    if (move === "start") return createWindow(await fetchPage({ after: "0" }));
    if (move === "end" || !first || !last) return createWindow(await fetchPage({}));
    if (move === "earlier") {
      if (first.from === 0) return current;
      const retainedPages = trimPages([await fetchPage({ before: String(first.from) }), ...pages]);
      return { ...current, pages: retainedPages, more: more || retainedPages.length <= pages.length };
    }
    if (move === "follow" && more) return current;
    const page = await fetchPage({ after: String(last.to) });
    if (page.to === last.to) return { ...page, pages };
    // Preserve the scroll position of a user who has scrolled back.
    if (move === "follow" && !isFollowing()) return { pages, more: true };
    if (move === "follow" && page.more) return createWindow(await fetchPage({}));
    return { ...page, pages: trimPages([page, ...pages.toReversed()]).reverse() };
  }

  return (move) => {
    if (pendingNavigations.has(move)) return;
    pendingNavigations.add(move);
    queue = queue.then(async () => {
      pendingNavigations.delete(move);
      current = await loadWindow(move).then(
        (window) => ({ ...window, lastNavigation: move, error: undefined }),
        (error) => ({ ...current, error: getErrorMessage(error) }),
      );
      setLogWindow(current);
    });
  };
}

/** The first two pages, and as many more as the window holds. */
function trimPages<Line>(pages: LogPage<Line>[]): LogPage<Line>[] {
  let [bytes, lines] = [0, 0];
  return pages.filter((page, index) => {
    bytes += page.to - page.from;
    lines += page.lines.length;
    return index < 2 || bytes <= WINDOW_BYTES || lines <= MIN_LINE_COUNT;
  });
}
