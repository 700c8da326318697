import { expect, test } from "vitest";
import { parseLine } from "../../extensions/pi/parse-line.ts";
import { toSlashCommands } from "../../extensions/pi/slash-names.ts";
import { commands } from "../../src/commands/table.ts";

const parseArguments = async (name, line) =>
  (
    await parseLine(
      commands.find((entry) => entry.name === name),
      line,
    )
  ).args;

test.each([
  ["tasks\\T-1\\PROMPT.md", { targets: ["tasks\\T-1\\PROMPT.md"] }],
  [`"my tasks\\" 'other tasks'  bob's`, { targets: ["my tasks\\", "other tasks", "bob's"] }],
  [`all --verify-cmd="npm test -- -t 'a b'"`, { targets: ["all"], verifyCmd: "npm test -- -t 'a b'" }],
  [`--verify-cmd 'test $HOME && ls *' all`, { targets: ["all"], verifyCmd: "test $HOME && ls *" }],
])("/orch %s", async (line, args) => {
  expect(await parseArguments("run", line)).toMatchObject(args);
});

test.each([
  [`don't touch "legacy\\auth" or legacy\\auth`, `don't touch "legacy\\auth" or legacy\\auth`],
  [`"run it with --watch"`, "run it with --watch"],
  [`an open " quote, 007 and $5`, `an open " quote, 007 and $5`],
])("the message %s reaches the worker whole", async (typed, message) => {
  expect((await parseArguments("send", `T-1 ${typed}`)).message.join(" ")).toBe(message);
});

test("advice is spelled as slash commands, and other uses of the word are left", () => {
  expect(toSlashCommands("The orch branch orch/1 waits: orch run all, orch retry T-1 or ./orch status")).toBe(
    "The orch branch orch/1 waits: /orch all, /orch-retry T-1 or ./orch status",
  );
});

test("quoted paths in a list lose their quotes", async () => {
  expect((await parseArguments("design", 'check "a b.css" c.css')).words).toEqual(["a b.css", "c.css"]);
});
