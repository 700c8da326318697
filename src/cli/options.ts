import yargs, { type Argv } from "yargs";
import type { Command, Positional } from "../commands/command.js";
import { InputError } from "../support/errors.js";
import { toCamelCase } from "../support/text.js";

export type ParsedOptions = { command: Command; args: Record<string, unknown>; json: boolean } | { help: string };

/** Parses `argv`, the command-line arguments after the command's name. */
export function parseOptions(command: Command, argv: readonly string[]): Promise<ParsedOptions> {
  return new Promise((resolve, reject) => {
    createParser(command).parse(argv, {}, (error, { json, ...args }, help) => {
      const cause = error?.message ?? findNumberError(command, args);
      if (cause) reject(new InputError(`${cause}\n  See: orch ${command.name} --help`));
      else resolve(help ? { help } : { command, args: pickProvidedArguments(command, args), json: json === true });
    });
  });
}

/** Omits what yargs adds to the declared arguments: aliases, its own keys, and empty arrays for absent lists. */
function pickProvidedArguments(
  { positionals = [], options = {} }: Command,
  parsed: Record<string, unknown>,
): Record<string, unknown> {
  const names = [...positionals.map(({ name }) => name), ...Object.keys(options).map(toCamelCase)];
  const entries = names.map((name) => [name, parsed[name]] as const);
  return Object.fromEntries(
    entries.filter(([, value]) => (Array.isArray(value) ? value.length > 0 : value !== undefined)),
  );
}

function createParser(command: Command): Argv {
  const { name, summary, positionals = [], options = {}, examples = [] } = command;
  const describe = (parser: Argv): Argv => {
    for (const { name, describe, choices, variadic } of positionals) {
      parser.positional(name, { type: "string", describe, choices, array: variadic });
    }
    for (const [key, option] of Object.entries(options)) {
      const coerce = option.array
        ? undefined
        : (value: unknown): unknown => (Array.isArray(value) ? value.at(-1) : value);
      parser.option(key, { ...option, coerce, requiresArg: option.type !== "boolean" });
    }
    for (const example of examples) parser.example(example, "");
    return parser;
  };
  // For any command but the default one, yargs lays out its help on every call.
  return yargs()
    .scriptName(`orch ${name}`)
    .locale("en")
    .parserConfiguration({ "greedy-arrays": false, "dot-notation": false, "strip-dashed": true })
    .command(["$0", ...positionals.map(formatPositional)].join(" "), summary, describe)
    .option("json", { type: "boolean", describe: "Print one JSON document" })
    .alias("help", "h")
    .version(false)
    .strict()
    .wrap(Math.min(100, process.stdout.columns ?? 100));
}

function formatPositional({ name, required, variadic }: Positional): string {
  const word = variadic ? `${name}..` : name;
  return required ? `<${word}>` : `[${word}]`;
}

function findNumberError({ options = {} }: Command, args: Record<string, unknown>): string | undefined {
  const key = Object.keys(options).find((name) => Number.isNaN(args[toCamelCase(name)]));
  return key && `--${key} takes a number.`;
}
