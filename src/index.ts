import type { Command, CommandContext, CommandReply } from "./commands/command.js";
import { invokeCommand } from "./commands/invoke.js";
import { type CommandArgs, type CommandData, type CommandName, commands as definitions } from "./commands/table.js";

export type { BatchOptions } from "./batch/request.js";
export { type Schedulable, type ScheduleOptions, scheduleTasks as schedule } from "./daily/schedule.js";
export type { BatchState, JournalEntry as Entry, TaskState } from "./journal/events.js";
export type { Batch, TaskRecord } from "./journal/state.js";
export type { BatchStatus, StatusData, TaskStatus } from "./reports/status-types.js";
export { InputError, type Problem } from "./support/errors.js";
export type { Task } from "./tasks/task.js";
export type { Command, CommandArgs, CommandData, CommandName, CommandReply as Reply };

export type Options = Partial<Pick<CommandContext, "cwd" | "env" | "say" | "confirm" | "watch">>;

/** The command table. The zod schemas are internal, so `positionals` and `options` describe the arguments. */
export const commands: readonly Command[] = definitions.map(({ createSchema: _createSchema, ...command }) => command);

/**
 * Runs a command of the table, as `orch NAME` does. `args` are its positionals and options, in camelCase, and `data`
 * is what `--json` prints. Invalid input rejects with an InputError.
 */
export async function orch<Name extends CommandName | (string & {})>(
  name: Name,
  args?: CommandArgs<Name>,
  options: Options = {},
): Promise<Required<CommandReply<CommandData<Name>>>> {
  const reply = await invokeCommand<CommandData<Name>>(name, args ?? {}, {
    cwd: process.cwd(),
    env: process.env,
    say: () => {},
    ...options,
    frontend: "library",
  });
  return { ...reply, exitCode: reply.exitCode ?? 0 };
}
