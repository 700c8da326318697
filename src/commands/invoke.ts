import { InputError } from "../support/errors.js";
import type { CommandContext, CommandReply } from "./command.js";
import type { CommandDefinition } from "./define-command.js";
import { commands } from "./table.js";

/** Validates `args` with the schema of command `name`, and runs its handler. Invalid input rejects with an InputError. */
export async function invokeCommand<Data = unknown>(
  name: string,
  args: object,
  context: CommandContext,
): Promise<CommandReply<Data>> {
  const command = commands.find((entry) => entry.name === name);
  if (!command) throw new InputError(`There is no command "${name}". Run orch --help for the list.`);
  if (command.controlsBatch && context.env.ORCH_ROLE)
    await (await import("./inside-lane.js")).rejectOwnBatch(name, context);
  const parsedArgs = await parseArguments(command, args, context);
  const handler = await command.load();
  // defineCommand has type-checked the handler against the schema's output.
  return (await handler(parsedArgs as never, context, invokeCommand, commands)) as CommandReply<Data>;
}

/** Skips loading zod if `args` is empty and the command requires nothing, as for a plain `orch status`. */
async function parseArguments(
  command: CommandDefinition,
  args: object,
  { frontend }: CommandContext,
): Promise<unknown> {
  const isEmptyObject = args.constructor === Object && Object.keys(args).length === 0;
  if (isEmptyObject && !command.positionals?.some(({ required }) => required)) return {};
  return (await import("./validate-arguments.js")).validateArguments(command, args, frontend);
}
