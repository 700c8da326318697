import { argumentTypes } from "../argument.js";
import { defineCommand } from "../define-command.js";
import { BATCH_OPTIONS, SOURCE_OPTIONS, TARGETS_ARGUMENT } from "../options.js";

const REFRESH = argumentTypes.boolean("Has no effect: dependencies are never stale", { hidden: true });

export const tasksCommands = [
  defineCommand({
    name: "list",
    group: "Tasks",
    summary: "Show every task and its state",
    positionals: { targets: TARGETS_ARGUMENT },
    options: SOURCE_OPTIONS,
    load: async () => (await import("./list.js")).handleListCommand,
  }),
  defineCommand({
    name: "plan",
    group: "Tasks",
    summary: "Show the waves, the critical path and an estimate",
    positionals: { targets: TARGETS_ARGUMENT },
    options: {
      withDeps: argumentTypes.boolean("Include the unfinished tasks that the targets need"),
      lanes: BATCH_OPTIONS.lanes,
      refresh: REFRESH,
      ...SOURCE_OPTIONS,
    },
    examples: ["orch plan all", "orch plan WEB-007 --with-deps"],
    load: async () => (await import("./plan.js")).handlePlanCommand,
  }),
  defineCommand({
    name: "deps",
    group: "Tasks",
    summary: "Show what each task needs, and what needs it",
    positionals: { targets: TARGETS_ARGUMENT },
    options: {
      task: argumentTypes.string("Follow one task's dependencies all the way, in both directions"),
      refresh: REFRESH,
      ...SOURCE_OPTIONS,
    },
    examples: ["orch deps all --task WEB-007"],
    load: async () => (await import("./deps.js")).handleDepsCommand,
  }),
  defineCommand({
    name: "lint",
    group: "Tasks",
    summary: "Check the config and the tasks that are still to run",
    positionals: { targets: TARGETS_ARGUMENT },
    options: SOURCE_OPTIONS,
    load: async () => (await import("./lint.js")).handleLintCommand,
  }),
  defineCommand({
    name: "new",
    group: "Write tasks",
    summary: "Make a task folder with the next free ID",
    positionals: { title: argumentTypes.required(argumentTypes.words("What the task does")) },
    options: {
      mission: argumentTypes.string("The goal of the task, and its reason"),
      step: argumentTypes.array("A step; give it once for each"),
      dependsOn: argumentTypes.words("The ID of a task that must land first"),
      size: argumentTypes.enum(["S", "M", "L"], "How large it is (M)"),
      reviewLevel: argumentTypes.numericEnum([0, 1, 2, 3], "How much review it gets (2)"),
      area: argumentTypes.string("The area to put it in; the first when absent"),
      prefix: argumentTypes.string("The letters of its ID, such as WEB"),
      source: argumentTypes.enum(["folders"], "Make a folder although another source is in use"),
    },
    examples: ['orch new "Export orders as CSV" --depends-on WEB-003'],
    load: async () => (await import("./new.js")).createTaskFolder,
  }),
];
