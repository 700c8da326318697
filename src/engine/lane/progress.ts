import { watch } from "node:fs";
import { readStatus } from "../../tasks/status.js";
import type { IterationContext } from "./iteration-context.js";

export type TaskProgress = ReturnType<typeof readStatus>;

/** An editor truncates a file before it writes it, and a script checks several checkboxes in a burst. */
const DEBOUNCE_MS = 15;
/** A worker often exits just after its last step, which makes that step's checkpoint redundant. */
const FINAL_STEP_DELAY_MS = 250;

export const isStepComplete = (step: TaskProgress["steps"][number]): boolean =>
  step.boxes > 0 && step.ticked === step.boxes;

export const countCheckedItems = ({ steps }: TaskProgress): number => steps.reduce((sum, step) => sum + step.ticked, 0);

/** Parses the task's STATUS.md, and emits `task.progress` when its checkboxes change. */
export class ProgressReader {
  private text: string | undefined;
  private lastSummary = "";
  private progress: TaskProgress = { steps: [], uncheckedItems: [] };

  constructor(private readonly iteration: IterationContext) {}

  read(): TaskProgress {
    const text = this.iteration.taskDirectory.read("STATUS.md") ?? "";
    if (text === this.text) return this.progress;
    this.text = text;
    this.progress = readStatus(text);
    const steps = this.progress.steps.map(({ name, ticked, boxes }) => ({ name, ticked, boxes }));
    const summary = JSON.stringify(steps);
    if (steps.length > 0 && summary !== this.lastSummary) this.iteration.channel.emit({ type: "task.progress", steps });
    this.lastSummary = summary;
    return this.progress;
  }

  /** Calls `onStep` with the last of the steps that have just become complete, until the returned function is called. */
  watch(onStep: (step: string, allTicked: boolean) => void): () => void {
    const listCompletedSteps = (): string[] =>
      this.read()
        .steps.filter(isStepComplete)
        .map(({ number }) => number);
    const reportedSteps = new Set(listCompletedSteps());
    let debounceTimer: NodeJS.Timeout | undefined;
    let finalStepTimer: NodeJS.Timeout | undefined;
    const checkProgress = (): void => {
      debounceTimer = undefined;
      try {
        const newSteps = listCompletedSteps().filter((number) => !reportedSteps.has(number));
        for (const number of newSteps) reportedSteps.add(number);
        const last = newSteps.at(-1);
        if (last === undefined) return;
        clearTimeout(finalStepTimer);
        if (this.progress.uncheckedItems.length > 0) onStep(last, false);
        else finalStepTimer = setTimeout(onStep, FINAL_STEP_DELAY_MS, last, true);
      } catch {
        // The worker is in the middle of changing the file. It is read again when the iteration ends.
      }
    };
    // Watch the directory, because editors replace the file.
    const watcher = watch(this.iteration.taskDirectory.absolutePath, (_event, name) => {
      if (!name || name === "STATUS.md") debounceTimer ??= setTimeout(checkProgress, DEBOUNCE_MS);
    }).on("error", () => {});
    return () => {
      clearTimeout(debounceTimer);
      clearTimeout(finalStepTimer);
      watcher.close();
    };
  }
}
