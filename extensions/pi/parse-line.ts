import { parseCommandLine } from "../../src/cli/parse.js";
import type { Command } from "../../src/commands/command.js";

interface Word {
  /** `typed` is the raw token, and `text` is the token without its enclosing quotes. */
  typed: string;
  text: string;
}

/** A quote counts only around a whole word or an option's value, so that "don't" and C:\tasks need no escaping. */
const WORD = /(--?[\w-]+=)?(["'])(.*?)\2(?=\s|$)|\S+/gs;

/** The arguments that are sentences, and not lists of paths or IDs. */
const PROSE = ["message", "title", "description", "account", "request", "from"];

const splitWords = (line: string): Word[] =>
  [...line.matchAll(WORD)].map(([typed, option = "", quote, inner]) => ({
    typed,
    text: quote ? option + inner : typed,
  }));

/** Reads what was typed after a slash command. Quotes inside a sentence are part of the sentence. */
export async function parseLine(command: Command, line: string): ReturnType<typeof parseCommandLine> {
  const words = splitWords(line);
  const parsed = await parseCommandLine([command.name, ...words.map(({ text }) => text)]);
  const prose = command.positionals?.find(({ name }) => PROSE.includes(name))?.name;
  const provided = prose && "args" in parsed ? parsed.args[prose] : undefined;
  if (!prose || !("args" in parsed) || !Array.isArray(provided) || provided.length < 2) return parsed;
  const retyped = provided
    .toReversed()
    .map((text) => words.splice(words.findLastIndex((word) => word.text === text))[0]?.typed ?? text);
  return { ...parsed, args: { ...parsed.args, [prose]: retyped.reverse() } };
}
