import { toSingleLine } from "../../../support/text.js";
import type { Command, CommandContext, Dispatch, Option, Positional } from "../../command.js";

export interface CompletionCandidate {
  word: string;
  note: string;
}

export interface CompletionContext {
  commands: readonly Command[];
  dispatch: Dispatch;
  context: CommandContext;
}

const GLOBAL_OPTIONS: Record<string, Option> = {
  json: { type: "boolean", describe: "Print one JSON document" },
  help: { type: "boolean", describe: "Show options and examples" },
};

/** Lists the completions of the last word of `line`. */
export async function listCandidates(
  line: string,
  completionContext: CompletionContext,
): Promise<CompletionCandidate[]> {
  const [, ...words] = line.trimStart().split(/\s+/);
  const partial = words.pop() ?? "";
  const candidates = await listChoices(words, partial, completionContext);
  return candidates.filter(({ word }) => word.startsWith(partial) && !words.includes(word));
}

async function listChoices(
  [name, ...rest]: string[],
  partial: string,
  completionContext: CompletionContext,
): Promise<CompletionCandidate[]> {
  const { commands } = completionContext;
  if (name === undefined || name === "help")
    return commands.map((entry) => ({ word: entry.name, note: entry.summary }));
  const command = commands.find((entry) => entry.name === name);
  if (!command) return [];
  const pendingOption = findValueOption(command, rest.at(-1));
  if (pendingOption) return toCandidates(pendingOption.choices);
  if (partial.startsWith("-")) return listFlags(command);
  const provided = rest.filter((word, index) => !word.startsWith("-") && !findValueOption(command, rest[index - 1]));
  const positional = command.positionals?.find(({ variadic }, index) => variadic || index === provided.length);
  if (!positional) return listFlags(command);
  return positional.completes
    ? listTaskCandidates(positional.completes, completionContext)
    : toCandidates(positional.choices);
}

export function findValueOption({ options = {} }: Command, flag: string | undefined): Option | undefined {
  const match = Object.entries(options).find(([name, { alias }]) => [`--${name}`, `-${alias}`].includes(flag ?? ""));
  return match?.[1].type === "boolean" ? undefined : match?.[1];
}

/** Suggests `--no-NAME` for an option whose description mentions that form, which means that it defaults to true. */
const listFlags = ({ options }: Command): CompletionCandidate[] =>
  Object.entries({ ...options, ...GLOBAL_OPTIONS })
    .filter(([, option]) => !option.hidden)
    .map(([name, { describe }]) => ({
      word: describe.includes(`--no-${name}`) ? `--no-${name}` : `--${name}`,
      note: describe,
    }));

const toCandidates = (words: readonly string[] = []): CompletionCandidate[] =>
  words.map((word) => ({ word, note: "" }));

/** A target is an open task of the backlog; a task is one of the latest batch. Outside a project there are none. */
async function listTaskCandidates(
  kind: NonNullable<Positional["completes"]>,
  { dispatch, context }: CompletionContext,
): Promise<CompletionCandidate[]> {
  type Listing = { tasks?: { id: string; title: string; state: string }[] };
  const silentContext = { ...context, say: () => undefined };
  const reply = await dispatch<Listing>(kind === "target" ? "list" : "status", {}, silentContext).catch(
    () => undefined,
  );
  const tasks = (reply?.data.tasks ?? []).filter(({ state }) => kind === "task" || state !== "done");
  const ids = tasks.map(({ id, title }) => ({ word: id, note: toSingleLine(title) }));
  return kind === "target" ? [{ word: "all", note: "Every open task" }, ...ids] : ids;
}
