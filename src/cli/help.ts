import { COMMAND_GROUPS, type Command } from "../commands/command.js";
import { formatColumns } from "../support/text.js";

const FIRST_STEPS = [
  ["  orch init", "Set up this repository, with an example task"],
  ["  orch run all", "Run every open task to a verified orch branch"],
  ["  orch status", "See where things stand"],
  ["  orch integrate", "Bring the orch branch into your own"],
];

/** The output of `orch --help`: the first steps, and every command by group. */
export function formatOverview(commands: readonly Command[]): string {
  const groups = COMMAND_GROUPS.map((group) => [
    `  ${group}`,
    commands.flatMap((command) => (command.group === group ? command.name : [])).join(", "),
  ]);
  return [
    "Orchard runs a backlog through coding agents and hands back one verified branch.",
    `Start here:\n${formatColumns(FIRST_STEPS)}`,
    `Commands:\n${formatColumns(groups.filter(([, names]) => names))}`,
    "orch COMMAND --help shows its options and examples. Every command takes --json.",
  ].join("\n\n");
}
