import { formatCount, formatList } from "../../support/text.js";
import { ensureStatus, readStatus } from "../../tasks/status.js";
import type { TaskProgress } from "../lane/progress.js";
import { type ClaimGate, createRework } from "./gate.js";

const countStepCheckboxes = ({ steps }: TaskProgress, stepNumber: string): number =>
  steps.filter((step) => step.number === stepNumber).reduce((sum, step) => sum + step.boxes, 0);

/** Rejects a .DONE if STATUS.md has unchecked or deleted checkboxes, or if an expected diff is empty. */
export const claimGate: ClaimGate = {
  name: "claim",
  async check({ iteration: { task, request }, progress, inspection }) {
    const initialProgress = readStatus(ensureStatus(task, request.original.status));
    const reducedSteps = initialProgress.steps.filter(
      ({ number }) => countStepCheckboxes(progress, number) < countStepCheckboxes(initialProgress, number),
    );
    const violations = [
      progress.uncheckedItems.length > 0 &&
        `STATUS.md has ${formatCount(progress.uncheckedItems.length, "unchecked item")}: ${formatList(progress.uncheckedItems.map((item) => `"${item}"`))}.`,
      reducedSteps.length > 0 &&
        `Checkboxes were removed from STATUS.md, in ${formatList(reducedSteps.map(({ number }) => `Step ${number}`))}. Restore and complete them.`,
      task.expectsChanges &&
        inspection.includedChanges.length === 0 &&
        "No changes: nothing outside the task's folder differs from the base. A task that is meant to change nothing says **Changes:** none.",
    ].filter((violation) => violation !== false);
    return createRework("claim", violations);
  },
};
