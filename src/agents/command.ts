import { classifyErrorMessage, createFailureResult, type FailureCause } from "./classify-error.js";
import { type Driver, type DriverIo, describeExit } from "./driver.js";

/** Characters of stdout kept as the final message. */
export const MAX_MESSAGE_LENGTH = 1_000_000;
/** A command's output may be that of its tests, where a refused connection or a timeout is a failure of the task. */
const TRUSTED_CAUSES: FailureCause[] = ["limit", "login", "credit", "machine"];
/** What test runners and stack traces print, which may well mention a rate limit or a login. */
const TEST_OUTPUT = /^\s*(?:at |not ok|[✓✔✗✖×●]|FAIL|---)|assert|expect|\btests?\b/i;

/** Any program: the prompt on stdin, the final message on stdout. */
export function createCommandDriver(command: string[], instructions: string, io: DriverIo): Driver {
  const name = command[0] ?? "";
  let stdout = "";
  return {
    name,
    command,
    isPlainText: true,
    sendPrompt: (prompt) => io.close(`${[prompt, instructions].filter(Boolean).join("\n\n")}\n`),
    steer: () => false,
    read(text) {
      stdout += text;
      if (stdout.length > 2 * MAX_MESSAGE_LENGTH) stdout = stdout.slice(-MAX_MESSAGE_LENGTH);
      io.emit({ type: "text", text: text.trimEnd() });
    },
    getExitResult(exit, stderr) {
      if (exit.exitCode === 0) return { kind: "finished", text: stdout.slice(-MAX_MESSAGE_LENGTH).trim() };
      const failureText = [stderr, stdout]
        .flatMap(getFinalLines)
        .find((text) => TRUSTED_CAUSES.includes(classifyErrorMessage(text)));
      return failureText
        ? createFailureResult(name, failureText)
        : createFailureResult(name, describeExit(name, exit, stderr || stdout), "error");
    },
  };
}

function getFinalLines(output: string): string[] {
  const lines = output.slice(-2000).trim().split("\n").slice(-3);
  return lines.some((io) => TEST_OUTPUT.test(io)) ? [] : [lines.join("\n")];
}
