import { formatProblem, isError } from "../../support/errors.js";
import { promptUntilValid } from "../answer.js";
import { buildPrompt, type PlannerPromptFunction } from "../planner.js";
import prompt from "../prompts/design.md?raw";
import { runDesignCli } from "./cli.js";
import { DESIGN_FILE, lintDesign } from "./lint.js";

/** The text of a DESIGN.md in which the linter finds no error. */
export async function generateDesign(
  ask: PlannerPromptFunction,
  preferences: string,
  current?: string,
): Promise<string> {
  const question = buildPrompt(prompt, { specification: await runDesignCli("spec"), current, wishes: preferences });
  return promptUntilValid<string>(ask, question, async (answer) => {
    const text = extractDesignFile(answer);
    const errors = (await lintDesign(DESIGN_FILE, text)).filter(isError);
    return errors.length === 0 ? { value: text } : { error: errors.map(formatProblem).join("\n") };
  });
}

/** Strips leading prose and an enclosing code fence from `answer`. */
function extractDesignFile(answer: string): string {
  const start = Math.max(0, answer.search(/^---\r?$/m));
  const fence = /^(`{3,})\w*\s*$/m.exec(answer.slice(0, start))?.[1];
  const end = fence ? answer.lastIndexOf(`\n${fence}`) : -1;
  return `${answer.slice(start, end > start ? end : undefined).trim()}\n`;
}
