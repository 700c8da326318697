import { argumentTypes } from "../argument.js";
import { defineCommand } from "../define-command.js";
import { DEFAULT_PORT, SHELLS } from "./constants.js";

export const viewsCommands = [
  defineCommand({
    name: "dashboard",
    group: "Run",
    summary: "Watch and steer batches in the browser",
    options: {
      port: argumentTypes.number(`The port on localhost (${DEFAULT_PORT}); 0 picks a free one`),
      open: argumentTypes.boolean("Open the browser; --no-open only prints the link"),
    },
    examples: ["orch dashboard", "orch dashboard --port 9000 --no-open"],
    terminalOnly: true,
    load: async () => (await import("./dashboard.js")).handleDashboardCommand,
  }),
  defineCommand({
    name: "report",
    group: "Run",
    summary: "Write up a batch as Markdown or as a single HTML file",
    positionals: { batch: argumentTypes.string("The batch's ID; the latest when absent") },
    options: {
      format: argumentTypes.enum(["markdown", "md", "html"], "Markdown, unless --out ends in .html"),
      out: argumentTypes.string("The file to write; standard output when absent", { alias: "o" }),
    },
    examples: ["orch report", "orch report --out batch.html"],
    load: async () => (await import("./report/report.js")).handleReportCommand,
  }),
  defineCommand({
    name: "completion",
    group: "Project",
    summary: "Print the script that completes commands, options and task IDs in your shell",
    positionals: { shell: argumentTypes.enum(SHELLS, "Your login shell when absent") },
    options: { line: argumentTypes.string("List what could end this command line", { hidden: true }) },
    examples: ['eval "$(orch completion bash)"', 'eval "$(orch completion zsh)"', "orch completion fish | source"],
    terminalOnly: true,
    load: async () => (await import("./completion/completion.js")).handleCompletionCommand,
  }),
];
