import { argumentTypes } from "../argument.js";
import { defineCommand } from "../define-command.js";

export const remoteCommands = [
  defineCommand({
    name: "worker",
    group: "Run",
    summary: "Offer this machine's lanes to batches on other machines",
    options: {
      temporal: argumentTypes.string("HOST:PORT of the Temporal server"),
      lanes: argumentTypes.number("How many tasks run here at once"),
      label: argumentTypes.array("Also take the tasks that say **Runs on:** this label"),
      name: argumentTypes.string("What status calls this machine; its host name when absent"),
    },
    examples: ["orch worker --temporal build-1:7233 --lanes 8 --label gpu"],
    controlsBatch: true,
    terminalOnly: true,
    load: async () => (await import("./worker.js")).handleWorkerCommand,
  }),
];
