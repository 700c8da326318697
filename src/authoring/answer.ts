import { type ParseError, parse, printParseErrorCode } from "jsonc-parser";
import * as z from "zod";
import { truncateText } from "../support/text.js";
import { buildPrompt, PlannerError, type PlannerPromptFunction } from "./planner.js";
import again from "./prompts/again.md?raw";

const MAX_ATTEMPTS = 3;
const MAX_ANSWER_LENGTH = 2_000_000;

export type ParseResult<T> = { value: T } | { error: string };

/** Retries until `parseResponse` accepts the answer. Each retry includes the rejected answer and its error. */
export async function promptUntilValid<T>(
  ask: PlannerPromptFunction,
  prompt: string,
  parseResponse: (answer: string) => ParseResult<T> | Promise<ParseResult<T>>,
): Promise<T> {
  let question = prompt;
  for (let attempt = 1; ; attempt++) {
    const answer = await ask(question);
    const result =
      answer.length > MAX_ANSWER_LENGTH ? { error: "The answer is over 2 MB." } : await parseResponse(answer);
    if ("value" in result) return result.value;
    const errorMessage = truncateText(result.error, 2000);
    if (attempt === MAX_ATTEMPTS) {
      throw new PlannerError(
        `The planner gave no usable answer in ${MAX_ATTEMPTS} tries.\nThe last fault: ${errorMessage}\nNothing was written. Try again, or choose a stronger model with --model.`,
      );
    }
    question = buildPrompt(`${prompt}\n${again}`, { rejected: truncateText(answer, 100_000), fault: errorMessage });
  }
}

export const promptForJson = <T>(ask: PlannerPromptFunction, prompt: string, schema: z.ZodType<T>): Promise<T> =>
  promptUntilValid(ask, prompt, (answer) => parseAnswer(answer, schema));

/**
 * Parses the JSON object in `answer`, ignoring surrounding prose, comments and trailing commas. Truncated JSON is
 * rejected, because repairing it would silently drop the last entries.
 */
export function parseAnswer<T>(answer: string, schema: z.ZodType<T>): ParseResult<T> {
  const fenced = answer.split(/^[ \t]*```\w*[ \t]*\r?$/m).findLast((part) => part.trimStart().startsWith("{"));
  const text = fenced ?? answer;
  const start = text.search(/\{\s*["}/]/);
  if (start < 0) return { error: "The answer holds no JSON object." };
  const json = text.slice(start, text.lastIndexOf("}") + 1 || undefined);
  const errors: ParseError[] = [];
  const value: unknown = parse(json, errors, { allowTrailingComma: true });
  const [error] = errors;
  if (error) {
    const excerpt = json.slice(Math.max(0, error.offset - 60), error.offset + 20);
    return { error: `The JSON is broken or cut off (${printParseErrorCode(error.error)}) near: ${excerpt}` };
  }
  const validation = schema.safeParse(value);
  return validation.success ? { value: validation.data } : { error: z.prettifyError(validation.error) };
}
