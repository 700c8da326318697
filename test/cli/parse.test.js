import { expect, test } from "vitest";
import { parseOptions } from "../../src/cli/options.ts";
import { parseCommandLine } from "../../src/cli/parse.ts";
import { commands } from "../../src/commands/table.ts";

const getResultOrError = (parsing) => parsing.catch(({ message }) => message);

test.each(commands)("a bare $name means the same with the parser as without it", async (command) => {
  expect(await getResultOrError(parseCommandLine([command.name]))).toEqual(
    await getResultOrError(parseOptions(command, [])),
  );
});

test.each([
  [["design", "check", "--quick"], { action: "check", quick: true }],
  [["run", "--lanes", "2"], { lanes: 2 }],
  [["list", "--json"], {}],
  [["logs", "-n", "5"], { lines: 5 }],
  [["run", "--codex-sandbox", "read-only", "--verify-cmd", "true"], { sandbox: "read-only", verifyCmd: "true" }],
])("%j holds only what was typed", async (words, args) => {
  expect((await parseCommandLine(words)).args).toStrictEqual(args);
});

test("options and positionals are read in any order, and IDs stay text", async () => {
  expect(await parseCommandLine(["--json", "run", "007", "--lanes", "2", "run", "--no-resume"])).toMatchObject({
    command: { name: "run" },
    args: { targets: ["007", "run"], lanes: 2, resume: false },
    json: true,
  });
});

test("a command's help starts with how to call it", async () => {
  expect((await parseCommandLine(["help", "send"])).help).toMatch(/^orch send <id> <message\.\.>\n/);
});

test.each([
  [["send"], "Not enough"],
  [["status", "now"], "Unknown argument: now"],
  [["plan", "--lanes", "many"], "--lanes takes a number"],
  [["stats"], 'Did you mean "orch status"'],
])("%j is refused", async (words, message) => {
  await expect(parseCommandLine(words)).rejects.toThrow(message);
});
