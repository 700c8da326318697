import { authoringCommands } from "./authoring/table.js";
import { batchCommands } from "./batch/table.js";
import { dailyCommands } from "./daily/table.js";
import type { CommandDefinition } from "./define-command.js";
import { loopCommands } from "./loop/table.js";
import { projectCommands } from "./project/table.js";
import { remoteCommands } from "./remote/table.js";
import { tasksCommands } from "./tasks/table.js";
import { viewsCommands } from "./views/table.js";

const definitions = [
  ...batchCommands,
  ...viewsCommands,
  ...loopCommands,
  ...remoteCommands,
  ...tasksCommands,
  ...authoringCommands,
  ...dailyCommands,
  ...projectCommands,
];

/** The command table, from which the CLI, the pi extension, the dashboard and the library are all built. */
export const commands: readonly CommandDefinition[] = definitions;

type Definition = (typeof definitions)[number];
export type CommandName = Definition["name"];

/** The arguments of command `Name`, or any object if the name is not known at compile time. */
export type CommandArgs<Name extends string> = Name extends CommandName
  ? Extract<Definition, { name: Name }> extends CommandDefinition<Name, infer Args>
    ? Args
    : never
  : object;

/** The `data` that command `Name` returns, or `unknown` if its handler declares no type. */
export type CommandData<Name extends string> = Name extends CommandName
  ? Extract<Definition, { name: Name }> extends CommandDefinition<Name, unknown, infer Data>
    ? Data
    : never
  : unknown;
