import type { IterationRequest } from "../lane.js";

/** The task-specific prompt. The static instructions are sent separately and first, so that providers cache them. */
export function buildWorkerPrompt(
  request: IterationRequest,
  messages: readonly string[],
  verify: string | null,
): string {
  const { task, from, feedback, note, brief } = request;
  const hasPriorWork = from.commit !== from.base;
  return [
    `Do the task in ${task.dir}/PROMPT.md (${task.id}). Its STATUS.md is beside it.`,
    verify && `It lands only if this passes: ${verify}`,
    hasPriorWork &&
      `This is iteration ${request.iteration}. The work so far is in the files, and \`git diff HEAD\` shows it.`,
    brief,
    note && `The last iteration ended early: ${note}`,
    feedback &&
      `The work was sent back, and .DONE was removed. Put this right, then create .DONE again:\n\n${feedback}`,
    ...messages.map(formatUserMessage),
  ]
    .filter(Boolean)
    .join("\n\n");
}

export const formatUserMessage = (message: string): string => `A message from the user:\n${message}`;

export const GRACEFUL_STOP_PROMPT =
  "The batch is being stopped. Bring STATUS.md up to date with where you are and what comes next, then stop at once.";
