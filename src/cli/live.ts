import { styleText } from "node:util";
import { createLogUpdate } from "log-update";
import { isProgressing } from "../journal/selectors.js";
import type { Batch } from "../journal/state.js";
import { renderFrame, type ScreenOptions } from "./frame.js";

/** Changes within this delay are drawn together. */
const REDRAW_DELAY_MS = 30;
const REFRESH_INTERVAL_MS = 1000;

export interface LiveView {
  /** Shows the batch below all other output while it is progressing. */
  show(batch: Batch): void;
  /** Clears the view until the next `show`. */
  hide(): void;
}

export function createLiveView(stream: NodeJS.WriteStream): LiveView {
  // The cursor stays visible, so that a crash or signal cannot leave it hidden.
  const region = createLogUpdate(stream, { showCursor: true });
  const style: ScreenOptions["style"] = (format, text) => styleText(format, text, { stream });
  let batch: Batch | undefined;
  let timer: NodeJS.Timeout | undefined;
  let nextDrawAt = Infinity;

  function scheduleDraw(milliseconds: number): void {
    if (Date.now() + milliseconds >= nextDrawAt) return;
    clearTimeout(timer);
    nextDrawAt = Date.now() + milliseconds;
    timer = setTimeout(draw, milliseconds).unref();
  }

  function draw(): void {
    nextDrawAt = Infinity;
    if (batch && isProgressing(batch)) {
      region(renderFrame(batch, Date.now(), { columns: stream.columns || 80, rows: stream.rows || 24, style }));
      scheduleDraw(REFRESH_INTERVAL_MS);
    } else region.clear();
  }

  return {
    show(latest) {
      batch = latest;
      scheduleDraw(REDRAW_DELAY_MS);
    },
    hide() {
      batch = undefined;
      region.clear();
    },
  };
}
