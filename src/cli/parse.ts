import { commands } from "../commands/table.js";
import { InputError } from "../support/errors.js";
import { formatOverview } from "./help.js";
import type { ParsedOptions } from "./options.js";

/** Parses `argv`, the command-line arguments after `orch`. Invalid usage rejects with an InputError. */
export async function parseCommandLine(argv: readonly string[]): Promise<ParsedOptions> {
  const [first, ...rest] = argv;
  if (first === "--version" || first === "-v") return parseCommandLine(["version", ...rest]);
  if (first === "help" && rest[0]) return parseCommandLine([rest[0], "--help"]);
  if (first === "--json" && rest[0]) return parseCommandLine([rest[0], first, ...rest.slice(1)]);
  if (first === undefined || ["help", "--help", "-h"].includes(first)) return { help: formatOverview(commands) };
  const command = commands.find((entry) => entry.name === first);
  if (!command) {
    const { closest } = await import("fastest-levenshtein");
    const suggestion = closest(
      first,
      commands.map((entry) => entry.name),
    );
    throw new InputError(
      `There is no command "${first}". Did you mean "orch ${suggestion}"? orch --help lists them all.`,
    );
  }
  // Loading yargs takes as long as running a short command, so it is skipped when there are no arguments.
  const isBare = rest.length === 0 && !command.positionals?.some(({ required }) => required);
  return isBare ? { command, args: {}, json: false } : (await import("./options.js")).parseOptions(command, rest);
}
