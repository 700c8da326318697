import { parseBlocks } from "../../markdown/blocks.js";
import { applyEdits, createInsertEdit } from "../../tasks/edit.js";

/**
 * Rewrites the `prompt` of a split task so that it depends on `parts` and verifies their combined result. The ID is
 * unchanged, so its dependents need no edit.
 */
export function convertToClosingTask(prompt: string, parts: readonly string[]): string {
  const title = parseBlocks(prompt).find((block) => block.kind === "heading");
  const header = `**Depends on:** ${parts.join(", ")}
**Changes:** none

This task was split into the tasks that it now depends on. Check that their work meets each step and criterion below,
and do only what is missing.`;
  return applyEdits(prompt, [
    title
      ? createInsertEdit(title.end, `\n\n${header}\n`)
      : createInsertEdit(Number(prompt.startsWith("\uFEFF")), `${header}\n\n`),
  ]);
}
