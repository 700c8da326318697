import { expect, test } from "vitest";
import { completeArguments } from "../../extensions/pi/complete.ts";
import { commands } from "../../src/commands/table.ts";
import { createScratchRepository } from "../support/environment.js";
import { createTaskFolders } from "../support/tasks.js";

test.each([
  ["run", "", ["all", "A-1", "A-2"]],
  ["run", "A-1 A", ["A-1 A-2"]],
  ["run", "--agent ", ["--agent pi", "--agent codex", "--agent claude"]],
  ["status", "--w", ["--watch"]],
  // Enter must send these lines as they are, and with a list open it would add a word.
  ["run", "A-1", undefined],
  ["run", "A-1 ", undefined],
  ["run", "A-1 --with-deps ", undefined],
  ["status", "", undefined],
  ["abort", "", undefined],
  ["retry", "A-1 ", undefined],
])("/orch-%s %j offers %j", async (name, typed, values) => {
  const { root: cwd, env } = createScratchRepository(createTaskFolders({ "A-1": {}, "A-2": {} }));
  const session = { screen: { ctx: {} }, createContext: async () => ({ cwd, env, frontend: "pi", say() {} }) };
  const command = commands.find((row) => row.name === name);
  expect((await completeArguments(command, typed, session))?.map(({ value }) => value)).toEqual(values);
});
