import * as z from "zod";
import { promptForJson } from "./answer.js";
import { createEnumSchema, lineSchema } from "./field-schemas.js";
import { buildPrompt, type PlannerPromptFunction } from "./planner.js";
import prompt from "./prompts/manual-verify.md?raw";

const checkSchema = z.object({
  check: lineSchema,
  result: createEnumSchema(["passed", "failed", "needs-person"]),
  evidence: lineSchema,
});
export type ManualCheck = z.infer<typeof checkSchema>;

export async function runManualChecks(
  ask: PlannerPromptFunction,
  request: string,
  commands: Record<"setup" | "verify", unknown>,
): Promise<ManualCheck[]> {
  const schema = z.object({ checks: z.array(checkSchema).min(1) });
  return (await promptForJson(ask, buildPrompt(prompt, { ...commands, request }), schema)).checks;
}
