import { useEffect, useState } from "preact/hooks";
import { isProgressing } from "../../src/journal/selectors.js";
import type { Batch } from "../../src/journal/state.js";

/** The timestamp at which to render `batch`. It updates only while the batch progresses and the page is visible. */
export function useClock(batch: Batch | undefined): number {
  const [, setTick] = useState(0);
  const isRunning = batch !== undefined && isProgressing(batch);
  useEffect(() => {
    if (!isRunning) return undefined;
    const timer = setInterval(() => document.hidden || setTick(Date.now()), 1000);
    return () => clearInterval(timer);
  }, [isRunning]);
  return isRunning ? Date.now() : (batch?.updatedAt ?? 0);
}
