import * as z from "zod";
import { AGENT_NAMES, SANDBOX_MODES } from "../agents/agent.js";

const text = z.string().trim().min(1);
/** Node's timers overflow at about 24 days. */
const seconds = z.number().positive().max(2_000_000);
const command = z.union([text, z.literal(false)], { error: "expected a shell command, or false for none" });
const budget = z.union([z.number().positive(), z.string().regex(/^\$?\d+(\.\d+)?\s*([km]?\s*tokens|[km])?$/i)], {
  error: 'expected dollars (5) or tokens ("2M tokens")',
});

const agentKeys = {
  agent: z
    .union([z.enum(AGENT_NAMES), z.strictObject({ command: z.tuple([text], z.string()) })], {
      error: 'expected "pi", "codex", "claude" or { "command": ["program", "argument"] }',
    })
    .describe("The coding agent. Defaults to the one installed."),
  model: text.describe("The model, in the agent's own spelling."),
  thinking: text.describe("The reasoning effort, in the agent's own spelling."),
  sandbox: z
    .enum(SANDBOX_MODES)
    .describe("What the agent may write to. At the top level, danger-full-access also unconfines setup and verify."),
};

const role = z
  .strictObject({ ...agentKeys, instructions: text.describe("Text added to the role's built-in prompt.") })
  .partial();

export const configSchema = z
  .strictObject({
    $schema: z.string(),
    tasks: z.array(text).min(1).describe("The folders that hold task folders."),
    source: text.describe("Where tasks come from. Detected when absent."),
    label: text.describe("The label that marks a GitHub issue as a task."),
    lanes: z.int().min(1).max(256).describe("How many tasks run at once."),
    ...agentKeys,
    sandboxPaths: z
      .strictObject({ read: z.array(text), write: z.array(text) })
      .partial()
      .describe("Paths outside its worktree that a sandboxed process may read, or write."),
    roles: z.strictObject({ worker: role, reviewer: role, merger: role, planner: role }).partial(),
    verify: command.describe("Must pass on the exact tree that lands. Detected when absent."),
    setup: command.describe("Prepares a fresh clone for work and for verify. Detected when absent."),
    verifyTimeout: seconds.describe("Seconds that verify or setup may take."),
    verifyIdleTimeout: seconds.describe("Seconds that verify may go without printing."),
    stallTimeout: seconds.describe("Seconds that an agent may go without activity."),
    iterationTimeout: seconds.describe("Seconds that one run of an agent may take."),
    maxIterations: z.int().min(1).describe("Worker runs in one attempt at a task."),
    budget: budget.describe("The batch pauses when it has spent this much."),
    taskBudget: budget.describe("A task stops when it has spent this much."),
    hooks: z.boolean().describe("Whether the repository's pre-commit hook must pass for each task."),
    passEnv: z.array(text).describe("Credential variables that agents, setup and verify may see."),
    notify: text.describe("A shell command to run when a batch ends or needs someone."),
    temporal: text.describe("HOST:PORT of a Temporal server, to run lanes on other machines."),
  })
  .partial();

export type ConfigFile = z.infer<typeof configSchema>;

type Defaulted =
  "lanes" | "verifyTimeout" | "verifyIdleTimeout" | "stallTimeout" | "iterationTimeout" | "maxIterations";

export interface Config extends Omit<ConfigFile, Defaulted>, Required<Pick<ConfigFile, Defaulted>> {
  areas: { name: string; path: string; prefix?: string }[];
}
