import type { core, input, output, ZodMiniObject, ZodMiniType } from "zod/mini";
import type { ArgumentField, ZodModule } from "./argument.js";
import type { Command, Option, Positional, TableHandler } from "./command.js";

type Fields = Record<string, ArgumentField>;
type NoFields = Record<never, never>;
type Shape<F extends Fields> = { [Key in keyof F]: ReturnType<F[Key]["createSchema"]> };
type Schema<F extends Fields> = ZodMiniObject<Shape<F>, core.$strict>;

/** An entry of the command table. `Args` is what a caller passes, and `Data` is what the handler returns. */
export interface CommandDefinition<Name extends string = string, Args = unknown, Data = unknown> extends Command {
  name: Name;
  createSchema(z: ZodModule): ZodMiniType<unknown, Args>;
  load(): Promise<TableHandler<never, Data>>;
}

interface CommandSpec<Name, Positionals extends Fields, Options extends Fields, Handler>
  extends Omit<Command, "name" | "positionals" | "options" | "load"> {
  name: Name;
  /** By camelCase name, in command-line order. */
  positionals?: Positionals;
  /** By camelCase name. Options cannot be required. */
  options?: Options;
  /** The first signature infers `Handler`. The second rejects a handler that does not accept the schema's output. */
  load: (() => Promise<Handler>) & NoInfer<() => Promise<TableHandler<output<Schema<Positionals & Options>>>>>;
}

/** Derives both the command's zod schema and its `positionals` and `options` metadata from one set of fields. */
export function defineCommand<
  const Name extends string,
  Handler extends TableHandler<never>,
  Positionals extends Fields = NoFields,
  Options extends Fields = NoFields,
>({
  positionals,
  options,
  ...spec
}: CommandSpec<Name, Positionals, Options, Handler>): CommandDefinition<
  Name,
  input<Schema<NoInfer<Positionals & Options>>>,
  Awaited<ReturnType<Handler>>["data"]
> {
  return {
    ...spec,
    ...(positionals && { positionals: Object.entries(positionals).map(describePositional) }),
    ...(options && { options: Object.fromEntries(Object.entries(options).map(describeOption)) }),
    createSchema(z) {
      const fields: Fields = { ...positionals, ...options };
      const entries = Object.entries(fields).map(([name, field]) => [name, field.createSchema(z)]);
      return z.strictObject(Object.fromEntries(entries) as Shape<Positionals & Options>);
    },
  };
}

function describePositional([name, { metadata, required }]: [string, ArgumentField]): Positional {
  const { describe, array, choices, completes } = metadata;
  return {
    name,
    describe,
    ...(required && { required }),
    ...(array && { variadic: true }),
    ...(choices && { choices }),
    ...(completes && { completes }),
  };
}

const describeOption = ([name, { metadata }]: [string, ArgumentField]): [string, Option] => [
  name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`),
  metadata,
];
