import type { Command } from "../../src/commands/command.js";
import { invokeCommand } from "../../src/commands/invoke.js";
import { commands } from "../../src/commands/table.js";
import { findValueOption, listCandidates } from "../../src/commands/views/completion/candidates.js";
import { toSingleLine } from "../../src/support/text.js";
import type { PiSession } from "./session.js";

interface CompletionItem {
  value: string;
  label: string;
  description?: string;
}

/** pi replaces all that follows the command with the chosen value, so each value repeats the earlier words. */
export async function completeArguments(
  command: Command,
  input: string,
  session: PiSession,
): Promise<CompletionItem[] | null> {
  const { ctx } = session.screen;
  if (!ctx) return null;
  const prefix = input.replace(/\S*$/, "");
  const completionContext = { commands, dispatch: invokeCommand, context: await session.createContext(ctx) };
  const candidates = await listCandidates(`orch ${command.name} ${input}`, completionContext).catch(() => []);
  // With a list open, Enter picks from it and does not send the line. So a line that may be finished gets none.
  if (candidates.some(({ word }) => prefix + word === input)) return null;
  if (prefix === input && !expectsArgument(command, input)) return null;
  return candidates.map(({ word, note }) => ({
    value: prefix + word,
    label: toSingleLine(word),
    description: toSingleLine(note ?? ""),
  }));
}

function expectsArgument(command: Command, input: string): boolean {
  const last = input.match(/\S+/g)?.at(-1);
  if (last !== undefined) return findValueOption(command, last) !== undefined;
  return command.positionals?.some(({ required, completes }) => required || completes === "target") ?? false;
}
