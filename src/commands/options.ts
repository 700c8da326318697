// Schema fields that several commands share.
import { AGENT_NAMES, SANDBOX_MODES } from "../agents/agent.js";
import { argumentTypes } from "./argument.js";

export const TARGETS_ARGUMENT = argumentTypes.array("all, a PROMPT.md, a folder, an area or an ID", {
  completes: "target",
});

export const OPTIONAL_TASK_ID_ARGUMENT = argumentTypes.string("The task's ID", { completes: "task" });
export const TASK_ID_ARGUMENT = argumentTypes.required(OPTIONAL_TASK_ID_ARGUMENT);

export const SOURCE_OPTIONS = {
  source: argumentTypes.string("Where tasks come from; detected when absent"),
  tag: argumentTypes.string("The Task Master tag, or the label of GitHub issues"),
};

export const AGENT_OPTIONS = {
  agent: argumentTypes.enum(AGENT_NAMES, "The coding agent"),
  model: argumentTypes.string("The model, in the agent's own spelling"),
  sandbox: argumentTypes.enum(SANDBOX_MODES, "What the agent may write to", { alias: "codex-sandbox" }),
  codexDangerFullAccess: argumentTypes.boolean("The same as --sandbox danger-full-access", { hidden: true }),
};

/** The options of every command that starts a batch. */
export const BATCH_OPTIONS = {
  ...AGENT_OPTIONS,
  lanes: argumentTypes.integer(1, "How many tasks run at once"),
  temporal: argumentTypes.string("HOST:PORT of a Temporal server, to run lanes on other machines"),
  verifyCmd: argumentTypes.string("The command that must pass before a task lands"),
  verifyTimeout: argumentTypes.number("Seconds that verify may take (1800)"),
  verifyIdleTimeout: argumentTypes.number("Seconds that verify may go without printing (300)"),
  budget: argumentTypes.stringOrNumber('Pause at this spend: dollars (5) or tokens ("2M tokens")'),
  taskBudget: argumentTypes.stringOrNumber("Stop a task at this spend"),
  quick: argumentTypes.boolean("Skip research and the design audit"),
  test: argumentTypes.boolean("Add a browser check by the reviewer"),
  allowDirty: argumentTypes.boolean("Start although tracked files are modified"),
};
