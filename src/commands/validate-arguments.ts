import { inspect } from "node:util";
import { closest, distance } from "fastest-levenshtein";
import { InputError } from "../support/errors.js";
import { toCamelCase } from "../support/text.js";
import type { CommandContext, Option } from "./command.js";
import type { CommandDefinition } from "./define-command.js";
import * as z from "./zod.js";

/** An argument, with the name that the caller's frontend uses for it. */
type LabeledArgument = Omit<Option, "describe"> & { label: string };

/** Returns `args` as parsed by the command's schema, or throws an InputError that names each invalid argument. */
export function validateArguments(
  command: CommandDefinition,
  args: unknown,
  frontend: CommandContext["frontend"],
): unknown {
  if (typeof args !== "object" || args === null || Array.isArray(args)) {
    throw new InputError(`The arguments of "${command.name}" must be an object, not ${formatValue(args)}.`);
  }
  // An undefined or null value means that the argument is absent.
  const provided = Object.fromEntries(Object.entries(args).filter(([, value]) => (value ?? null) !== null));
  const result = command.createSchema(z).safeParse(provided);
  if (result.success) return result.data;

  const declared = getLabeledArguments(command, frontend);
  const invalidNames = new Set(
    result.error.issues.flatMap((issue) => (issue.code === "unrecognized_keys" ? issue.keys : String(issue.path[0]))),
  );
  const messages = [...invalidNames].map((name) => {
    const argument = declared.get(name);
    if (!argument) return `"${command.name}" has no argument "${name}". ${suggestName(name, [...declared.keys()])}`;
    const actual = provided[name] === undefined ? "missing" : formatValue(provided[name]);
    return `${argument.label} is ${actual}. It must be ${formatExpectedType(argument)}.`;
  });
  throw new InputError(messages.map((message) => ({ file: "", line: 0, message, severity: "error" })));
}

function getLabeledArguments(
  { positionals = [], options = {} }: CommandDefinition,
  frontend: CommandContext["frontend"],
): Map<string, LabeledArgument> {
  const usesFlags = frontend === "cli" || frontend === "pi";
  const labeled = new Map<string, LabeledArgument>();
  for (const { name, variadic, choices } of positionals) {
    labeled.set(name, { label: name, type: "string", array: variadic, choices });
  }
  for (const [flag, option] of Object.entries(options)) {
    labeled.set(toCamelCase(flag), { ...option, label: usesFlags ? `--${flag}` : toCamelCase(flag) });
  }
  return labeled;
}

function suggestName(name: string, names: string[]): string {
  if (names.length === 0) return "It takes no arguments.";
  const match = closest(name, names);
  return distance(name, match) <= name.length / 2 ? `Did you mean "${match}"?` : `It takes ${names.join(", ")}.`;
}

const formatValue = (value: unknown): string =>
  typeof value === "string" ? JSON.stringify(value) : inspect(value, { breakLength: Infinity });

function formatExpectedType({ type, array, choices, countsFrom }: LabeledArgument): string {
  if (choices) return `one of ${choices.join(", ")}`;
  if (countsFrom !== undefined) return `a whole number, ${countsFrom} or more`;
  return array ? "an array of strings" : type === "number" ? "a finite number" : `a ${type}`;
}
