import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import type { Command } from "../../src/commands/command.js";
import { commands } from "../../src/commands/table.js";
import { getErrorMessage, InputError } from "../../src/support/errors.js";
import type { PiSession } from "./session.js";
import { toSlashCommands } from "./slash-names.js";

/** The equivalent command names of Taskplane and taskloop. */
const ALIASES: Record<string, string[]> = {
  run: ["orch"],
  config: ["taskplane-settings"],
  "create-tasks": ["create-tasks", "taskloop-plan"],
  dev: ["dev"],
  design: ["design"],
  learning: ["learning"],
  "manual-verify": ["manual-verify"],
  loop: ["taskloop"],
};

/** These commands print external text, in which "orch run" must not be rewritten as a slash command. */
const VERBATIM_COMMANDS = ["logs", "diff", "report", "config"];

export function registerCommands(pi: ExtensionAPI, session: PiSession): void {
  for (const command of commands) {
    for (const name of [`orch-${command.name}`, ...(ALIASES[command.name] ?? [])]) {
      pi.registerCommand(name, {
        description: command.summary,
        getArgumentCompletions: async (typed) =>
          (await import("./complete.js")).completeArguments(command, typed, session),
        handler: (line, ctx) =>
          withErrorDisplay(session, () =>
            (name === "orch" && !line.trim() ? showOverview : runSlashCommand)(session, ctx, command, line),
          ),
      });
    }
  }
}

async function withErrorDisplay(session: PiSession, action: () => Promise<void>): Promise<void> {
  session.supervisor.onUserInput();
  try {
    await action();
  } catch (error) {
    session.screen.print(toSlashCommands(getErrorMessage(error)), "error");
  }
}

async function runSlashCommand(
  session: PiSession,
  ctx: ExtensionContext,
  command: Command,
  line: string,
): Promise<void> {
  const { screen } = session;
  if (command.terminalOnly)
    throw new InputError(`This one needs a terminal of its own. There, run: orch ${command.name}`);
  const parsed = await (await import("./parse-line.js")).parseLine(command, line);
  if ("help" in parsed) return screen.print(toSlashCommands(parsed.help));
  const reply = await session.run(command, parsed.args, ctx, (text) => screen.print(toSlashCommands(text)));
  const text = VERBATIM_COMMANDS.includes(command.name) ? reply.text : toSlashCommands(reply.text);
  screen.print(parsed.json ? JSON.stringify(reply.data, null, 2) : text, reply.exitCode === 2 ? "error" : "info");
}

/** `/orch` without arguments: shows the current state and suggests the next command. */
async function showOverview(session: PiSession, ctx: ExtensionContext): Promise<void> {
  const { text, steps } = await (await import("./overview.js")).getOverview(await session.createContext(ctx));
  session.screen.print(toSlashCommands(`${text}\nNext: ${steps.join("  or  ")}`));
  if (ctx.mode !== "tui") return;
  const choice = await ctx.ui.select("What next?", [...steps.map(toSlashCommands), "Nothing now"]);
  const [, name, ...words] = steps.find((step) => toSlashCommands(step) === choice)?.split(" ") ?? [];
  // `send` needs a message, so prefill the editor instead of running it.
  if (name === "send") return ctx.ui.setEditorText(`/orch-send ${words[0]} `);
  const command = commands.find((entry) => entry.name === name);
  if (command) await runSlashCommand(session, ctx, command, words.join(" "));
}
