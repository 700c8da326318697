import { TaskLogs } from "../../journal/logs.js";
import type { LaneEvent, TaskChannel } from "../lane.js";
import type { BatchContext } from "./context.js";

/** The batch's side of one task's `TaskChannel`. */
export class TaskController {
  readonly channel: TaskChannel;
  private readonly abortController = new AbortController();
  private readonly listeners = new Set<() => void>();
  private isStopRequested = false;

  constructor(batch: BatchContext, id: string, onEvent: (event: LaneEvent) => void) {
    const logs = new TaskLogs([batch.repo.store, batch.state.id, id], batch.mask);
    this.channel = {
      signal: this.abortController.signal,
      emit(event) {
        if (event.type === "task.phase" && batch.state.tasks[id]?.phase === event.phase) return;
        batch.record({ ...event, id });
        onEvent(event);
      },
      writeTranscript: (line) => logs.transcribe(line),
      writeOutput: (text) => logs.output(text),
      getControlState: () => ({ messages: [...(batch.state.tasks[id]?.messages ?? [])], wrapUp: this.isStopRequested }),
      onControlChange: (listener) => {
        this.listeners.add(listener);
        return () => this.listeners.delete(listener);
      },
    };
  }

  /** Call it after the task's messages or stop request have changed. */
  notifyListeners(): void {
    for (const listener of this.listeners) listener();
  }

  requestGracefulStop(): void {
    this.isStopRequested = true;
    this.notifyListeners();
  }

  stop(): void {
    this.abortController.abort();
  }
}
