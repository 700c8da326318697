import { argumentTypes } from "../argument.js";
import { defineCommand } from "../define-command.js";
import { BATCH_OPTIONS, SOURCE_OPTIONS } from "../options.js";

export const loopCommands = [
  defineCommand({
    name: "loop",
    group: "Run",
    summary: "Work the backlog to merged pull requests",
    positionals: { settings: argumentTypes.array("skip=ID,ID, unblock=ID,ID or source=NAME") },
    options: {
      skip: argumentTypes.words("IDs to leave out of this run, with what depends on them"),
      unblock: argumentTypes.words("IDs to take out of .taskloop/blocked-tasks.json"),
      ...SOURCE_OPTIONS,
      ...BATCH_OPTIONS,
      detach: argumentTypes.boolean("Start the loop and return"),
    },
    examples: ["orch loop --source linear --skip ENG-12,ENG-19", "orch loop unblock=0.1.3"],
    controlsBatch: true,
    load: async () => (await import("./loop.js")).handleLoopCommand,
  }),
];
