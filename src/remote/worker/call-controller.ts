import type { TaskChannel } from "../../engine/lane.js";
import { type ControlState, getCallRef } from "../protocol.js";
import type { ReportSender } from "./report-sender.js";

/** The worker's side of one call's channel. Control updates may arrive before the call, twice, or out of order. */
export class CallController {
  readonly channel: TaskChannel;
  private readonly abortController = new AbortController();
  private readonly listeners = new Set<() => void>();
  private deliveredCount = 0;

  constructor(
    private controlState: ControlState,
    reportSender: ReportSender,
  ) {
    this.channel = {
      signal: this.abortController.signal,
      emit: (event) => {
        if (event.type === "task.heard") this.deliveredCount += event.count;
        if (event.type === "task.checkpoint")
          reportSender.unpushedCommits[getCallRef(controlState.lease, controlState.call, "work")] = event.commit;
        reportSender.add({ event });
      },
      writeTranscript: (line) => reportSender.add({ line }),
      writeOutput: (output) => reportSender.add({ output }),
      getControlState: () => ({
        messages: this.controlState.messages.slice(this.deliveredCount - this.controlState.deliveredCount),
        wrapUp: this.controlState.wrapUp,
      }),
      onControlChange: (listener) => {
        this.listeners.add(listener);
        return () => this.listeners.delete(listener);
      },
    };
  }

  updateControl(controlState: ControlState): void {
    if (controlState.stop) this.stop();
    if (controlState.version <= this.controlState.version) return;
    this.controlState = controlState;
    for (const listener of this.listeners) listener();
  }

  stop(): void {
    this.abortController.abort();
  }
}
