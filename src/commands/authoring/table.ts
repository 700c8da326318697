import { argumentTypes } from "../argument.js";
import { defineCommand } from "../define-command.js";
import { AGENT_OPTIONS, BATCH_OPTIONS, SOURCE_OPTIONS, TASK_ID_ARGUMENT } from "../options.js";

const DRY_RUN = { dryRun: argumentTypes.boolean("Show what would happen, and change nothing") };
const { lanes: _lanes, ...ONE_TASK_OPTIONS } = BATCH_OPTIONS;

export const authoringCommands = [
  defineCommand({
    name: "create-tasks",
    group: "Write tasks",
    summary: "Plan tasks from a PRD, a folder of documents or a goal",
    positionals: {
      from: argumentTypes.words("A goal, a file or a folder; the project's PRD when absent"),
    },
    options: {
      input: argumentTypes.string("The file or folder to plan from", { alias: "i" }),
      numTasks: argumentTypes.number("Plan at most this many tasks", { alias: "n" }),
      research: argumentTypes.boolean("Study the code first; --no-research skips that"),
      ...SOURCE_OPTIONS,
      tag: argumentTypes.string("The Task Master tag, the GitHub label, or the area or ID prefix of task folders"),
      ...DRY_RUN,
      yes: argumentTypes.boolean("Apply the changes to an earlier plan without asking", { alias: "y" }),
      force: argumentTypes.boolean("Plan again although the document has not changed"),
      ...AGENT_OPTIONS,
    },
    examples: [
      "orch create-tasks",
      'orch create-tasks "Export orders as CSV" --dry-run',
      "orch create-tasks implementation-plan/",
    ],
    load: async () => (await import("./create-tasks.js")).createTasks,
  }),
  defineCommand({
    name: "compile-plan",
    group: "Write tasks",
    summary: "Join a folder of plan documents into one file, in order",
    positionals: {
      dir: argumentTypes.required(argumentTypes.string("The folder")),
      out: argumentTypes.required(argumentTypes.string("The file to write")),
    },
    options: { force: argumentTypes.boolean("Replace a file that this command did not write") },
    examples: ["orch compile-plan implementation-plan ai-docs/PRD.md"],
    load: async () => (await import("./compile-plan.js")).compilePlan,
  }),
  defineCommand({
    name: "expand",
    group: "Write tasks",
    summary: "Split a complex task into smaller ones",
    positionals: { id: TASK_ID_ARGUMENT },
    options: {
      numTasks: argumentTypes.number("How many parts", { alias: "n" }),
      ...SOURCE_OPTIONS,
      ...DRY_RUN,
      ...AGENT_OPTIONS,
    },
    examples: ["orch expand TASK-004 --num-tasks 3"],
    load: async () => (await import("./expand.js")).handleExpandCommand,
  }),
  defineCommand({
    name: "dev",
    group: "Run",
    summary: "Take one task through a brief, the work and the gates, on its own branch",
    positionals: { description: argumentTypes.words("An ad-hoc task; the next ready task when absent") },
    options: {
      task: argumentTypes.string("The task to take: an ID, its number, or words of its title"),
      list: argumentTypes.boolean("Show which tasks are ready, claimed or waiting"),
      ...DRY_RUN,
      worktree: argumentTypes.boolean("When done, check the branch out in a folder beside this one"),
      branch: argumentTypes.boolean("--no-branch brings the result straight into the current branch"),
      ship: argumentTypes.boolean("Land it through a pull request"),
      detach: argumentTypes.boolean("Return once the work has started"),
      release: argumentTypes.boolean("Give up the claim on --task"),
      ...SOURCE_OPTIONS,
      ...ONE_TASK_OPTIONS,
    },
    examples: ["orch dev", "orch dev --task 3 --test", 'orch dev "Fix the footer link" --quick --no-branch'],
    controlsBatch: true,
    load: async () => (await import("./dev.js")).handleDevCommand,
  }),
  defineCommand({
    name: "archive",
    group: "Tasks",
    summary: "Move finished tasks into the archive",
    positionals: {
      targets: argumentTypes.array("IDs, areas or folders; every finished task when absent", { completes: "target" }),
    },
    options: { ...SOURCE_OPTIONS, ...DRY_RUN },
    load: async () => (await import("./archive.js")).handleArchiveCommand,
  }),
  defineCommand({
    name: "tools",
    group: "Project",
    summary: "Refresh the catalogue of tools that briefs draw on",
    options: { prune: argumentTypes.boolean("Remove entries whose file is gone"), ...DRY_RUN },
    load: async () => (await import("./tools.js")).handleToolsCommand,
  }),
  defineCommand({
    name: "learning",
    group: "Project",
    summary: "Record a lesson for later tasks",
    positionals: { account: argumentTypes.words("What went wrong") },
    options: {
      title: argumentTypes.string("A few words. With any of these five options, no model is asked"),
      context: argumentTypes.string("What was being done"),
      cause: argumentTypes.string("Why it happened"),
      avoid: argumentTypes.string("A rule to follow"),
      tags: argumentTypes.string("Words that a related task would contain, with commas between"),
      ...AGENT_OPTIONS,
    },
    examples: ['orch learning "The reset test failed at midnight" --avoid "Pass the clock in" --tags tests,time'],
    load: async () => (await import("./learning.js")).handleLearningCommand,
  }),
  defineCommand({
    name: "design",
    group: "Project",
    summary: "Create, lint, check against or export DESIGN.md",
    positionals: {
      action: argumentTypes.required(argumentTypes.enum(["create", "lint", "check", "export", "spec"], "What to do")),
      words: argumentTypes.array("create: wishes. lint: a file. check: files or folders. export: a format"),
    },
    options: {
      format: argumentTypes.string("export: css-tailwind (the default), css-vars, json-tailwind or dtcg"),
      prefix: argumentTypes.string("export: a prefix for css-vars"),
      rules: argumentTypes.boolean("spec: add the linter's rules"),
      quick: argumentTypes.boolean("check: only colours, with no model"),
      force: argumentTypes.boolean("create: revise the DESIGN.md that exists"),
      ...AGENT_OPTIONS,
    },
    examples: [
      'orch design create "calm, green, dense tables"',
      "orch design check src/ui",
      "orch design export --format css-vars",
    ],
    load: async () => (await import("./design.js")).handleDesignCommand,
  }),
  defineCommand({
    name: "manual-verify",
    group: "Project",
    summary: "Run a described check, and list the steps that must be done manually",
    positionals: { request: argumentTypes.required(argumentTypes.words("What to check")) },
    options: AGENT_OPTIONS,
    examples: ['orch manual-verify "An expired reset link is refused"'],
    load: async () => (await import("./manual-verify.js")).manualVerify,
  }),
];
