import { isSameDefinition, splitDefinition } from "../../tasks/definition.js";
import type { TaskDirectory } from "../lane/task-directory.js";
import type { ReworkOutcome } from "../outcome.js";

const DIVIDER = "\n\n---\n\n## Amendments (Added During Execution)\n";

const clearCheckboxes = (text: string): string => text.replace(/\[[xX]\]/g, "[ ]");

/** Restores PROMPT.md above its amendments to `original`. Returns a `Rework` if the definition had changed. */
export function restoreDefinition(taskDirectory: TaskDirectory, original: string): ReworkOutcome | undefined {
  const text = taskDirectory.read("PROMPT.md") ?? "";
  if (text === original || isSameDefinition(original, text)) return undefined;
  const [current, initial] = [splitDefinition(text), splitDefinition(original)];
  // Workers often check criteria in PROMPT.md. That edit is reverted without a rework.
  const isUnchanged = isSameDefinition(clearCheckboxes(original), clearCheckboxes(text));
  const separator = initial.amendments || !current.amendments ? "" : "\n";
  taskDirectory.write("PROMPT.md", initial.definition + separator + (current.amendments || initial.amendments));
  const feedback =
    "PROMPT.md was changed above its amendments, and has been put back. Do the task as it is defined. If that cannot be done, write .BLOCKED.";
  return isUnchanged ? undefined : { kind: "rework", gate: "claim", feedback };
}

/** Appends `messages` to `prompt` as block quotes, so that they are not parsed as task fields. */
export function appendAmendments(prompt: string, messages: readonly string[]): string {
  const notes = messages.map((message) => `\nFrom the user:\n\n${message.replace(/^/gm, "> ")}\n`).join("");
  return splitDefinition(prompt).amendments ? `${prompt.trimEnd()}\n${notes}` : prompt.trimEnd() + DIVIDER + notes;
}
