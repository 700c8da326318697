import { invokeCommand } from "../commands/invoke.js";
import { getErrorCode, getErrorMessage, InputError } from "../support/errors.js";
import { parseCommandLine } from "./parse.js";
import { openTerminal, printText } from "./terminal.js";

const argv = process.argv.slice(2);
const json = argv.includes("--json");
const { context, closeLiveView } = openTerminal(json);

// V8's young generation otherwise grows by 60 MB while a tracker is read. Setting a flag also invalidates the code cache
// of Node's built-in modules, so the delay lets a short command finish first.
setTimeout(() => process.getBuiltinModule("node:v8").setFlagsFromString("--semi-space-growth-factor=1"), 150).unref();

async function main(): Promise<number> {
  const parsed = await parseCommandLine(argv);
  if ("help" in parsed) {
    printText(process.stdout, parsed.help);
    return 0;
  }
  const reply = await invokeCommand(parsed.command.name, parsed.args, context).finally(closeLiveView);
  if (json) process.stdout.write(`${JSON.stringify(reply.data, null, 2)}\n`);
  else printText(process.stdout, reply.text);
  return reply.exitCode ?? 0;
}

function reportError(error: unknown): number {
  const problems = error instanceof InputError ? error.problems : [];
  if (json) process.stdout.write(`${JSON.stringify({ error: getErrorMessage(error), problems }, null, 2)}\n`);
  printText(process.stderr, getErrorMessage(error));
  return error instanceof InputError ? 2 : 1;
}

// `orch list | head` causes EPIPE, which keeps the exit code of a finished command. An unfinished one exits with 1.
process.stdout.on("error", (error) =>
  setImmediate(() => process.exit(getErrorCode(error) === "EPIPE" ? (process.exitCode ?? 1) : 1)),
);
process.exitCode = await main().catch(reportError);
