import type { Agent, SessionSetup } from "../agents/agent.js";
import type { Mask } from "../support/secrets.js";
import role from "./prompts/planner.md?raw";

/** Sends `prompt` in a new session, and resolves to the final message. */
export type PlannerPromptFunction = (prompt: string) => Promise<string>;

/** Opens a planner session for the duration of `use`. */
export type PlannerScopeFunction = <T>(use: (ask: PlannerPromptFunction) => Promise<T>) => Promise<T>;

/** The planner failed or returned no valid answer. No file has been written when this is thrown. */
export class PlannerError extends Error {}

export interface PlannerSetup extends Pick<SessionSetup, "cwd" | "env" | "wrapper" | "limits" | "runsCommands"> {
  signal: AbortSignal;
  /** Applied to prompts and answers. */
  mask: Mask;
}

export function createPlanner(agent: Agent, { signal, mask, ...setup }: PlannerSetup): PlannerPromptFunction {
  const ask = async (prompt: string, retries: number): Promise<string> => {
    if (signal.aborted) throw new Error("Stopped.");
    const session = agent.open({ ...setup, role: "planner", instructions: role });
    const result = await session.run({ prompt: mask(prompt), signal });
    if (result.kind === "finished") return mask(result.text);
    if (result.kind === "stopped") throw new Error("Stopped.");
    if (result.kind === "infrastructure")
      throw new PlannerError(`The planner cannot run. ${mask(result.failure.message)}`);
    if (retries > 0 && result.cause === "error") return ask(prompt, retries - 1);
    throw new PlannerError(`The planner failed. ${mask(result.message)}`);
  };
  return (prompt) => ask(prompt, 1);
}

/** Appends each non-empty value of `sections` to `prompt`, in an XML tag named after its key. */
export function buildPrompt(prompt: string, sections: Record<string, unknown>): string {
  const taggedSections = Object.entries(sections).flatMap(([name, value]) => {
    if (!value || (Array.isArray(value) && value.length === 0)) return [];
    const text = typeof value === "string" ? value : JSON.stringify(value);
    return `<${name}>\n${text.trim().replaceAll(`</${name}>`, `<\\/${name}>`)}\n</${name}>`;
  });
  return `${[prompt.trim(), ...taggedSections].join("\n\n")}\n`;
}
