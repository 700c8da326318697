import { commands } from "../../src/commands/table.js";

export const getSlashName = (name: string): string => (name === "run" ? "orch" : `orch-${name}`);

const SLASH_COMMANDS = new Set(commands.flatMap(({ name, terminalOnly }) => (terminalOnly ? [] : name)));

/** Rewrites CLI commands in `text`, such as "orch retry T-1", as slash commands. */
export const toSlashCommands = (text: string): string =>
  text.replace(/(?<![\w/.-])orch ([a-z-]+)/g, (all, name: string) =>
    SLASH_COMMANDS.has(name) ? `/${getSlashName(name)}` : all,
  );
