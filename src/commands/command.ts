import type { CommandContext, CommandReply } from "../project/command-context.js";

export type { CommandContext, CommandReply };

/** Runs another command of the table. Handlers receive it as a parameter, because importing `invoke` is a cycle. */
export type Dispatch = <Data = unknown>(
  name: string,
  args: object,
  context: CommandContext,
) => Promise<CommandReply<Data>>;

export type Handler<Args, Data = unknown> = (
  args: Args,
  context: CommandContext,
  dispatch: Dispatch,
) => Promise<CommandReply<Data>>;

/** A handler that also reads the command table, which it cannot import without a cycle. */
export type TableHandler<Args, Data = unknown> = (
  args: Args,
  context: CommandContext,
  dispatch: Dispatch,
  commands: readonly Command[],
) => Promise<CommandReply<Data>>;

export interface Option {
  type: "string" | "number" | "boolean";
  describe: string;
  alias?: string;
  choices?: readonly string[];
  /** If set, the value must be an integer greater than or equal to this. */
  countsFrom?: number;
  /** The option is repeatable, and the handler receives an array. */
  array?: boolean;
  hidden?: boolean;
}

export interface Positional {
  name: string;
  describe: string;
  required?: boolean;
  /** Consumes the remaining command-line arguments, and the handler receives an array. */
  variadic?: boolean;
  choices?: readonly string[];
  /** The kind of candidates that completion suggests. */
  completes?: "target" | "task";
}

export const COMMAND_GROUPS = ["Run", "Steer", "Recover", "Tasks", "Write tasks", "Daily backlog", "Project"] as const;

/** The description of a command. `defineCommand` derives `positionals` and `options` from its schema fields. */
export interface Command {
  name: string;
  group: (typeof COMMAND_GROUPS)[number];
  summary: string;
  positionals?: Positional[];
  /** Keyed by kebab-case name. The handler receives camelCase keys, and `--no-x` gives `x: false`. */
  options?: Record<string, Option>;
  examples?: string[];
  /** Starts or controls a batch, which that batch's own agents may not do. */
  controlsBatch?: boolean;
  /** Occupies the terminal until interrupted, so only the CLI offers it. */
  terminalOnly?: boolean;
  /** Imports the handler lazily, because the table is loaded on every start. */
  load(): Promise<TableHandler<never>>;
}
