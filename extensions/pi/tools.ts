import type { ExtensionAPI, ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Command } from "../../src/commands/command.js";
import { commands } from "../../src/commands/table.js";
import { stripControlCharacters, toCamelCase } from "../../src/support/text.js";
import type { PiSession } from "./session.js";

/**
 * The commands that the session's model may use, with the options that it may set. What weakens a gate or spends more
 * (accept, --verify-cmd, --sandbox, --budget) stays with the user.
 */
const ALLOWED_OPTIONS: Record<string, string[]> = {
  run: ["with-deps"],
  status: [],
  pause: [],
  resume: [],
  abort: ["hard"],
  retry: ["fresh"],
  skip: [],
  integrate: [],
  logs: ["verify"],
  send: [],
};

/** In characters. A longer result is truncated at the start, because the end of a log is the most relevant. */
const MAX_RESULT_LENGTH = 20_000;

export function registerTools(pi: ExtensionAPI, session: PiSession): void {
  for (const command of commands.filter(({ name }) => name in ALLOWED_OPTIONS)) {
    pi.registerTool({
      name: `orch_${command.name === "run" ? "start" : command.name}`,
      label: `orch ${command.name}`,
      description: `Orchard: ${command.summary}`,
      parameters: createToolSchema(command),
      async execute(_id, provided, _signal, _onUpdate, ctx) {
        const text = await executeTool(session, ctx, command, provided as Record<string, unknown>);
        return { content: [{ type: "text", text }], details: {} };
      },
    });
  }
}

function createToolSchema({ name, positionals = [], options = {} }: Command): ToolDefinition["parameters"] {
  const properties = [
    ...positionals.map(({ name, describe, variadic, completes }) => {
      const shape = variadic && completes ? { type: "array", items: { type: "string" } } : { type: "string" };
      return [name, { ...shape, description: describe }];
    }),
    ...Object.entries(options)
      .filter(([key]) => ALLOWED_OPTIONS[name]?.includes(key))
      .map(([key, { type, describe }]) => [toCamelCase(key), { type, description: describe }]),
  ];
  const required = positionals.flatMap(({ name, required }) => (required ? name : []));
  return { type: "object", properties: Object.fromEntries(properties), required, additionalProperties: false };
}

async function executeTool(
  session: PiSession,
  ctx: ExtensionContext,
  command: Command,
  provided: Record<string, unknown>,
): Promise<string> {
  // `integrate` changes the user's own branch, so an automatic report must not trigger it.
  if (command.name === "integrate" && session.supervisor.unattended) {
    throw new Error("Only the user can ask for this. Tell them to give /orch-integrate.");
  }
  const outputLines: string[] = [];
  const reply = await session.run(command, provided, ctx, (line) => outputLines.push(line));
  const text = stripControlCharacters([...outputLines, reply.text].join("\n"));
  if (reply.exitCode === 2) throw new Error(text);
  return text.length > MAX_RESULT_LENGTH ? `…${text.slice(-MAX_RESULT_LENGTH)}` : text;
}
