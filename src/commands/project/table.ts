import { argumentTypes } from "../argument.js";
import { defineCommand } from "../define-command.js";

export const projectCommands = [
  defineCommand({
    name: "init",
    group: "Project",
    summary: "Write a config, a task folder and two example tasks",
    options: {
      preset: argumentTypes.enum(["minimal", "full"], "full spells out the defaults (minimal)"),
      tasksRoot: argumentTypes.string("The folder for tasks (taskplane-tasks)"),
      examples: argumentTypes.boolean("--no-examples leaves the example tasks out"),
      includeExamples: argumentTypes.boolean("Add the examples to an existing backlog or --tasks-root"),
      force: argumentTypes.boolean("Replace files that differ, and keep a copy of each"),
      dryRun: argumentTypes.boolean("Show what would be written"),
    },
    examples: ["orch init --preset full", "orch init --tasks-root docs/tasks"],
    load: async () => (await import("./init.js")).handleInitCommand,
  }),
  defineCommand({
    name: "doctor",
    group: "Project",
    summary: "Check git, the agents, the config, the tasks and what verifies",
    load: async () => (await import("./doctor.js")).handleDoctorCommand,
  }),
  defineCommand({
    name: "config",
    group: "Project",
    summary: "Show the settings in effect",
    load: async () => (await import("./config.js")).handleConfigCommand,
  }),
  defineCommand({
    name: "demo",
    group: "Project",
    summary: "Build a small project in a scratch repository, with no model or key",
    options: { dashboard: argumentTypes.boolean("Watch it in the dashboard; asked when absent") },
    terminalOnly: true,
    load: async () => (await import("./demo.js")).handleDemoCommand,
  }),
  defineCommand({
    name: "version",
    group: "Project",
    summary: "Show Orchard's version",
    load: async () => (await import("./version.js")).handleVersionCommand,
  }),
];
