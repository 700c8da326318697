import { argumentTypes } from "../argument.js";
import { defineCommand } from "../define-command.js";
import { SOURCE_OPTIONS, TASK_ID_ARGUMENT } from "../options.js";

const KEEP_DAYS = argumentTypes.number("How many days of daily files the clean-up keeps (30)");

export const dailyCommands = [
  defineCommand({
    name: "import",
    group: "Write tasks",
    summary: "Convert another tool's backlog to task folders",
    options: {
      ...SOURCE_OPTIONS,
      area: argumentTypes.string("The area to write to (the first)"),
      prefix: argumentTypes.string("What the new IDs start with, such as WEB"),
      dryRun: argumentTypes.boolean("Show the folders, and write nothing"),
    },
    examples: ["orch import --source taskmaster --prefix WEB"],
    load: async () => (await import("./import.js")).importTasks,
  }),
  defineCommand({
    name: "add",
    group: "Daily backlog",
    summary: "Add a task; a running batch picks it up",
    positionals: {
      id: argumentTypes.required(argumentTypes.string("A name for the task, such as probe or WEB-012")),
      title: argumentTypes.required(argumentTypes.string("What is to be done")),
    },
    options: {
      description: argumentTypes.string("More for the worker to go by", { alias: "d" }),
      time: argumentTypes.enum(["short", "medium", "long"], "How long it should take (medium)"),
      dependsOn: argumentTypes.words("IDs that must be done first, separated by commas"),
      complexity: argumentTypes.number("From 1 to 10; worked out from the other options when absent"),
      tools: argumentTypes.number("Expected tool calls (5)"),
      decisions: argumentTypes.number("Choices that the task leaves open (0)"),
      area: argumentTypes.string("The area to write to (the first)"),
      ...SOURCE_OPTIONS,
    },
    examples: ['orch add cache "Cache the price lookup" --time long --depends-on probe'],
    controlsBatch: true,
    load: async () => (await import("./add.js")).handleAddCommand,
  }),
  defineCommand({
    name: "update",
    group: "Daily backlog",
    summary: "Set the status of a task that you work on yourself",
    positionals: {
      id: TASK_ID_ARGUMENT,
      status: argumentTypes.required(argumentTypes.string("pending, running, completed or failed")),
    },
    options: { notes: argumentTypes.string("A remark for the day's log"), ...SOURCE_OPTIONS },
    examples: ['orch update probe completed --notes "p95 is 80 ms"'],
    controlsBatch: true,
    load: async () => (await import("./update.js")).handleUpdateCommand,
  }),
  defineCommand({
    name: "log",
    group: "Daily backlog",
    summary: "Add a line to the day's log",
    positionals: {
      id: argumentTypes.required(argumentTypes.string("A task's ID, or the name of an event", { completes: "task" })),
    },
    options: { detail: argumentTypes.string("What happened", { alias: "details" }) },
    examples: ['orch log probe --detail "Staging is down until noon"'],
    load: async () => (await import("./log.js")).handleLogCommand,
  }),
  defineCommand({
    name: "init-daily",
    group: "Daily backlog",
    summary: "Write today's file, with unfinished tasks carried over",
    options: {
      dir: argumentTypes.string("Keep the daily files in this folder from now on"),
      clean: argumentTypes.boolean("Also remove old daily files"),
      keepDays: KEEP_DAYS,
      ...SOURCE_OPTIONS,
    },
    load: async () => (await import("./init-daily.js")).initDaily,
  }),
  defineCommand({
    name: "setup-cron",
    group: "Daily backlog",
    summary: "Have cron do the midnight roll-over and the clean-up",
    options: {
      keepDays: KEEP_DAYS,
      remove: argumentTypes.boolean("Take this repository's line out of the crontab"),
      dryRun: argumentTypes.boolean("Show the line, and install nothing"),
    },
    controlsBatch: true,
    load: async () => (await import("./setup-cron.js")).setupCron,
  }),
];
