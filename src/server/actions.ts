import type { IncomingMessage } from "node:http";
import { json } from "node:stream/consumers";
import * as z from "zod/mini";
import type { ActionName, ActionReply } from "../reports/view-model.js";
import { InputError } from "../support/errors.js";
import { stripControlCharacters } from "../support/text.js";
import type { CommandIo, ServerContext } from "./server-context.js";

const MAX_BODY_BYTES = 1_000_000;

/**
 * The commands that the page may run, and the arguments that it may pass; none of them can name a program. The
 * command's schema validates the values. A `required` argument must not fall back to the command's default.
 */
const ALLOWED_ARGUMENTS: Record<ActionName, { required?: string[]; optional?: string[] }> = {
  run: { required: ["targets"] },
  pause: {},
  resume: {},
  abort: { optional: ["hard"] },
  retry: { required: ["id"] },
  skip: { required: ["id"] },
  accept: { required: ["id"] },
  send: { required: ["id"], optional: ["message"] },
  integrate: { required: ["branch"] },
};

const bodySchema = z.object({ args: z.record(z.string(), z.unknown()), confirmed: z.optional(z.array(z.string())) });

export async function runAction(context: ServerContext, name: string, request: IncomingMessage): Promise<ActionReply> {
  if (!Object.hasOwn(ALLOWED_ARGUMENTS, name)) throw new InputError(`The dashboard has no action "${name}".`);
  const { args, confirmed = [] } = await readBody(request);
  checkAllowedArguments(name as ActionName, args);
  const outputLines: string[] = [];
  let question: string | undefined;
  const io: CommandIo = {
    say: (line) => void outputLines.push(line),
    async confirm(prompt) {
      if (!confirmed.includes(prompt)) question ??= prompt;
      return question === undefined;
    },
  };
  try {
    const reply = await context.runCommand(name, args, io);
    return question
      ? { question }
      : { text: stripControlCharacters([...outputLines, reply.text].join("\n")), ok: !reply.exitCode };
  } catch (error) {
    if (question) return { question };
    throw error;
  }
}

function checkAllowedArguments(action: ActionName, args: Record<string, unknown>): void {
  const { required = [], optional = [] } = ALLOWED_ARGUMENTS[action];
  const forbidden = Object.keys(args).find((name) => !required.includes(name) && !optional.includes(name));
  if (forbidden !== undefined) throw new InputError(`The dashboard may not pass "${forbidden}" to "${action}".`);
  const missing = required.find((name) => isEmpty(args[name]));
  if (missing) throw new InputError(`The action "${action}" requires a non-empty "${missing}".`);
}

const isEmpty = (value: unknown): boolean => (Array.isArray(value) ? value.length === 0 || value.includes("") : !value);

async function readBody(request: IncomingMessage): Promise<z.output<typeof bodySchema>> {
  if (!(Number(request.headers["content-length"]) <= MAX_BODY_BYTES)) {
    throw new InputError(`An action needs a Content-Length of at most ${MAX_BODY_BYTES} bytes.`);
  }
  const result = bodySchema.safeParse(await json(request).catch(() => undefined));
  if (result.success) return result.data;
  throw new InputError('The body must be JSON with an "args" object and an optional "confirmed" array of strings.');
}
